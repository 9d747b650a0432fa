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
  @has_failures = false
  @has_finished = false
  @driver_pid = Process.pid
  # The keys are a path and a test's name, which is nil if the whole path is selected.
  @excluded_ids = (SELECTION || []).to_h { |path, name, excluded_ids| [[path, name], excluded_ids] }

  # This hook is registered first, so it runs after those of the project, and sees how they end.
  at_exit { exit_after_hooks($!) }

  class << self
    # Returns a file's path relative to the project, or its absolute path if it lies outside.
    def project_path(file)
      File.expand_path(file, PROJECT_FOLDER).delete_prefix("#{PROJECT_FOLDER}/")
    end

    def selected?(id, file, name)
      return true if SELECTION.nil?

      parts = file.split("/")
      return true if parts.each_index.any? { |last| @excluded_ids.key?([parts[0..last].join("/"), nil]) }

      @excluded_ids.key?([file, name]) && !@excluded_ids[[file, name]].include?(id)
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
      @has_failures = true if event == "failed"
      emit(event: event, index: index, id: @case_ids[index], message: message)
    end

    # Reports a file that could not be loaded. An empty `file` means the whole project.
    def record_load_failure(file, error)
      @has_failures = true
      emit(event: "unbuilt", file: file, message: describe_error(error))
    end

    # Reports an error that belongs to no test.
    def record_outside_failure(error)
      return if error.is_a?(SystemExit) && error.success?

      @has_failures = true
      emit(event: "outside", file: "", message: describe_error(error))
    end

    # Formats an error with its whole message on the first line, followed by the frames that are in
    # the project's code.
    def describe_error(error)
      one_line_message = error.message.strip.gsub(/\s*\n\s*/, " ")
      project_frames = error.backtrace&.grep(/^#{Regexp.escape(PROJECT_FOLDER)}/)
      ["#{error.class}: #{one_line_message}", *project_frames].join("\n")
    end

    # Reports the end of the tests. The driver must then end, so that the at_exit hooks run.
    def finish
      # A run of only some tests would never reach the project's minimum coverage. SimpleCov checks
      # that only in the process that started it.
      SimpleCov.pid = nil if defined?(SimpleCov) && SimpleCov.respond_to?(:pid=)
      @has_finished = true
      emit_end
    end

    private

    def exit_after_hooks(error)
      return unless @has_finished && Process.pid == @driver_pid

      record_outside_failure(error) if error
      exit!(emit_end)
    end

    # Returns the exit status that it reported.
    def emit_end
      status = @has_failures ? 1 : 0
      emit(event: "end", index: @case_ids.size, status: status)
      status
    end

    def emit(fields)
      REPORT_FILE.puts(JSON.generate(fields.transform_values { |value| sanitise(value) }))
    end

    # Shortens a string and replaces its invalid bytes, which JSON cannot hold.
    def sanitise(value)
      value.is_a?(String) ? value.scrub[0, MAX_STRING_LENGTH] : value
    end
  end
end
