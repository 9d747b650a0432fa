//! Reads the versions of toolchains from version files and manifests.
