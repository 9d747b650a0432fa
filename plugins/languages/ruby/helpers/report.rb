# The drivers' side of the exchange folder: the selection comes in and the report goes out.
require "json"

module PatchproofReport
  PROJECT = Dir.pwd
  ROWS = JSON.parse(File.read(File.join(__dir__, "selection.json")))
  FILE = File.open(File.join(__dir__, "report.jsonl"), "a").tap { |file| file.sync = true }
  @ids = []

  class << self
    def relative(file)
      File.expand_path(file, PROJECT).delete_prefix("#{PROJECT}/")
    end

    def selected?(id, file, name)
      ROWS.nil? || ROWS.any? do |place, only, except|
        only ? file == place && name == only && !except.include?(id) : "#{file}/".start_with?("#{place}/")
      end
    end

    def due(id, file, name)
      emit(event: "due", index: @ids.size, id: id, file: file, name: name)
      @ids.push(id).size - 1
    end

    def record(index, event, message = "")
      emit(event: event, index: index, id: @ids[index], message: message)
    end

    def unbuilt(file, error)
      emit(event: "unbuilt", file: file, message: explain(error))
    end

    def explain(error)
      ["#{error.class}: #{error.message.strip.gsub(/\s*\n\s*/, ' ')}", *error.backtrace&.grep(/^#{Regexp.escape(PROJECT)}/)].join("\n")
    end

    # Skips at_exit hooks, which would run the tests again or fail on coverage.
    def finish(faults)
      emit(event: "end", index: @ids.size, status: faults ? 1 : 0)
      exit!(faults ? 1 : 0)
    end

    private

    def emit(fields)
      FILE.puts(JSON.generate(fields.transform_values { |value| value.is_a?(String) ? value.scrub[0, 4000] : value }))
    end
  end
end
