# Fails a merge request that breaks or loses a test. Add this job to your .gitlab-ci.yml.
# Replace IMAGE with one that has your project's toolchain, git and patchproof.
patchproof:
  image: IMAGE
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    # The whole history is needed to find where the change branched off.
    GIT_DEPTH: "0"
  script:
    - git fetch --quiet origin "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - >-
      patchproof verify --head HEAD --base FETCH_HEAD --require no-worse
      --title="$CI_MERGE_REQUEST_TITLE" --labels="$CI_MERGE_REQUEST_LABELS"
      --junit patchproof.xml --markdown patchproof.md
  artifacts:
    when: always
    paths: [patchproof.md]
    reports:
      junit: patchproof.xml
