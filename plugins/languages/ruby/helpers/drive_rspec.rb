# Runs RSpec with the project's options, and writes the report.
require "rspec/core"
require_relative "report"

# Receives RSpec's notifications, and passes them on to the report.
class PatchproofListener
  NOTIFICATIONS = %i[start example_started example_passed example_pending example_failed].freeze

  def initialize
    @index_by_example = {}.compare_by_identity
    @phase = :loading
  end

  # Records an error that no example raised.
  def record_error(error)
    if @phase == :loading
      PatchproofReport.record_load_failure("", error)
    elsif @phase == :before_examples && @index_by_example.any?
      # RSpec runs no example once a hook has failed before the suite, so the error fails them all.
      @index_by_example.each_key { |example| record(example, "failed", PatchproofReport.describe_error(error)) }
    else
      PatchproofReport.record_outside_failure(error)
    end
  end

  # RSpec sends this before it runs any example, so unselected ones can still be removed.
  def start(_notification)
    @phase = :before_examples
    RSpec.world.example_groups.flat_map(&:descendants).each do |group|
      group.filtered_examples.select! { |example| announce_if_selected(group, example) }
    end
  end

  def example_started(notification)
    @phase = :examples
    record(notification.example, "began")
  end

  def example_passed(notification)
    record(notification.example, "passed")
  end

  def example_pending(notification)
    record(notification.example, "skipped")
  end

  def example_failed(notification)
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

RSpec::Core::Runner.disable_autorun!
listener = PatchproofListener.new
# RSpec has no notification for an error outside the examples, as in a hook of the suite.
RSpec::Core::Reporter.prepend(Module.new do
  define_method(:notify_non_example_exception) do |error, description|
    listener.record_error(error)
    super(error, description)
  end
end)

arguments = [*ARGV, "--no-fail-fast", "--order", "defined", "spec"]
runner = RSpec::Core::Runner.new(RSpec::Core::ConfigurationOptions.new(arguments))

# This loads the files that .rspec requires, which usually load the project's code.
begin
  runner.configure($stderr, $stdout)
rescue ScriptError, StandardError => error
  PatchproofReport.record_load_failure("", error)
end

# If one of those files failed to load, RSpec runs nothing.
spec_files = RSpec.world.wants_to_quit ? [] : RSpec.configuration.files_to_run

# RSpec would run nothing if one spec file failed to load, so the files are loaded here instead.
spec_files.each do |file|
  load file
rescue ScriptError, StandardError => error
  PatchproofReport.record_load_failure(PatchproofReport.project_path(file), error)
end

RSpec.configuration.reporter.register_listener(listener, *PatchproofListener::NOTIFICATIONS)
# This drops a filter such as `:focus` that matches nothing, if the project asks for that.
RSpec.world.announce_filters
runner.run_specs(RSpec.world.ordered_example_groups)
PatchproofReport.finish
