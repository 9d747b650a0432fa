# Reads the selection of tests and writes the report, for both driver scripts.
#
# Both files are in the exchange folder, beside this one. The SDK's `events` module describes their
# formats.
require "json"

module PatchproofReport
  MAX_STRING_LENGTH = 4000
  PROJECT_FOLDER = Dir.pwd
  SELECTION = JSON.parse(File.read(File.join(__dir__, "selection.json")))
  REPORT_FILE = File.open(File.join(__dir__, "report.jsonl"), "a")
  # Each event is written at once, so a crash leaves the name of the test that was running.
  REPORT_FILE.sync = true

  # This holds the id of each announced case, at that case's index.
  @case_ids = []

  class << self
    # Returns a file's path relative to the project, or its absolute path if it lies outside.
    def project_path(file)
      File.expand_path(file, PROJECT_FOLDER).delete_prefix("#{PROJECT_FOLDER}/")
    end

    def selected?(id, file, name)
      return true if SELECTION.nil?

      SELECTION.any? do |selected_path, selected_name, excluded_ids|
        if selected_name
          file == selected_path && name == selected_name && !excluded_ids.include?(id)
        else
          # A row without a name selects a whole file or folder.
          "#{file}/".start_with?("#{selected_path}/")
        end
      end
    end

    # Reports that a case is going to run, and returns the index to pass to `record`.
    def announce(id, file, name)
      index = @case_ids.size
      emit(event: "due", index: index, id: id, file: file, name: name)
      @case_ids.push(id)
      index
    end

    # Reports that a case "began", "passed", "failed" or was "skipped".
    def record(index, event, message = "")
      emit(event: event, index: index, id: @case_ids[index], message: message)
    end

    # Reports a file that could not be loaded. An empty `file` means the whole project.
    def record_load_failure(file, error)
      emit(event: "unbuilt", file: file, message: describe_error(error))
    end

    # Formats an error with its whole message on the first line, followed by the frames that are in
    # the project's code.
    def describe_error(error)
      one_line_message = error.message.strip.gsub(/\s*\n\s*/, " ")
      project_frames = error.backtrace&.grep(/^#{Regexp.escape(PROJECT_FOLDER)}/)
      ["#{error.class}: #{one_line_message}", *project_frames].join("\n")
    end

    # Reports the end of the run and exits. It skips the at_exit hooks, which would run the tests
    # again or fail the run for low coverage.
    def finish_and_exit(has_failures)
      status = has_failures ? 1 : 0
      emit(event: "end", index: @case_ids.size, status: status)
      exit!(status)
    end

    private

    def emit(fields)
      REPORT_FILE.puts(JSON.generate(fields.transform_values { |value| sanitise(value) }))
    end

    # Shortens a string and replaces its invalid bytes, which JSON cannot hold.
    def sanitise(value)
      value.is_a?(String) ? value.scrub[0, MAX_STRING_LENGTH] : value
    end
  end
end
