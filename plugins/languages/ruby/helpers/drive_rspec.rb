# Runs RSpec with the project's own options, and writes the report.
require "rspec/core"
require_relative "report"

class PatchproofListener
  attr_reader :faults

  def initialize
    @indexes = {}.compare_by_identity
  end

  def unbuilt(file, error)
    @faults = true
    PatchproofReport.unbuilt(file, error)
  end

  def start(_notification)
    RSpec.world.example_groups.flat_map(&:descendants).each do |group|
      group.filtered_examples.select! do |example|
        file = PatchproofReport.relative(example.metadata[:rerun_file_path])
        # An example without a title is described by its line, which moves.
        title = example.metadata[:description].to_s
        test = ["#{file}::#{group.metadata[:full_description]} #{title}".strip, file, title]
        PatchproofReport.selected?(*test) && @indexes.store(example, PatchproofReport.due(*test))
      end
    end
  end

  { started: "began", passed: "passed", pending: "skipped", failed: "failed" }.each do |what, event|
    define_method("example_#{what}") do |notification|
      example = notification.example
      @faults ||= what == :failed
      PatchproofReport.record(@indexes[example], event, what == :failed ? PatchproofReport.explain(example.exception) : "")
    end
  end
end

listener = PatchproofListener.new
options = RSpec::Core::ConfigurationOptions.new([*ARGV, "--no-fail-fast", "--order", "defined", "spec"])
runner = RSpec::Core::Runner.new(options)
begin
  runner.configure($stderr, $stdout)
rescue ScriptError, StandardError => error
  listener.unbuilt("", error)
end
RSpec.configuration.files_to_run.each do |file|
  load file
rescue ScriptError, StandardError => error
  listener.unbuilt(PatchproofReport.relative(file), error)
end
events = %i[start example_started example_passed example_pending example_failed]
RSpec.configuration.reporter.register_listener(listener, *events)
runner.run_specs(RSpec.world.ordered_example_groups)
abort "RSpec failed outside its examples" if RSpec.world.non_example_failure && !listener.faults
PatchproofReport.finish(listener.faults)
