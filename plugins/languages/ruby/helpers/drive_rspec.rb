# Runs RSpec with the project's options, and writes the report.
require "rspec/core"
require_relative "report"

# Receives RSpec's notifications, and passes them on to the report.
class PatchproofListener
  NOTIFICATIONS = %i[start example_started example_passed example_pending example_failed].freeze

  def initialize
    @index_by_example = {}.compare_by_identity
    @has_failures = false
  end

  def failures?
    @has_failures
  end

  def record_load_failure(file, error)
    @has_failures = true
    PatchproofReport.record_load_failure(file, error)
  end

  # RSpec sends this before it runs any example, so unselected ones can still be removed.
  def start(_notification)
    RSpec.world.example_groups.flat_map(&:descendants).each do |group|
      group.filtered_examples.select! { |example| announce_if_selected(group, example) }
    end
  end

  def example_started(notification)
    record(notification.example, "began")
  end

  def example_passed(notification)
    record(notification.example, "passed")
  end

  def example_pending(notification)
    record(notification.example, "skipped")
  end

  def example_failed(notification)
    @has_failures = true
    example = notification.example
    record(example, "failed", PatchproofReport.describe_error(example.exception))
  end

  private

  # Announces the example if it is selected, and returns whether it is.
  def announce_if_selected(group, example)
    file = PatchproofReport.project_path(example.metadata[:rerun_file_path])
    # `example.description` would name an untitled example by its line, which edits can move.
    title = example.metadata[:description].to_s
    id = "#{file}::#{group.metadata[:full_description]} #{title}".strip
    return false unless PatchproofReport.selected?(id, file, title)

    @index_by_example[example] = PatchproofReport.announce(id, file, title)
    true
  end

  def record(example, event, message = "")
    PatchproofReport.record(@index_by_example[example], event, message)
  end
end

listener = PatchproofListener.new
arguments = [*ARGV, "--no-fail-fast", "--order", "defined", "spec"]
runner = RSpec::Core::Runner.new(RSpec::Core::ConfigurationOptions.new(arguments))

# This loads the files that .rspec requires, which usually load the project's code.
begin
  runner.configure($stderr, $stdout)
rescue ScriptError, StandardError => error
  listener.record_load_failure("", error)
end

# RSpec would run nothing if one spec file failed to load, so the files are loaded here instead.
RSpec.configuration.files_to_run.each do |file|
  load file
rescue ScriptError, StandardError => error
  listener.record_load_failure(PatchproofReport.project_path(file), error)
end

RSpec.configuration.reporter.register_listener(listener, *PatchproofListener::NOTIFICATIONS)
runner.run_specs(RSpec.world.ordered_example_groups)

# If only something like a suite hook failed, the report gets no end, so the host cannot trust it.
abort "RSpec failed outside its examples" if RSpec.world.non_example_failure && !listener.failures?
PatchproofReport.finish_and_exit(listener.failures?)
