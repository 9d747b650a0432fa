# Loads the files in files.txt, runs their minitest classes in a fixed order, and writes the report.
require "minitest"
require_relative "report"

# The methods are in a class because top-level ones would be visible in the project's code.
class PatchproofMinitestDriver
  SelectedTest = Struct.new(:test_class, :method_name, :report_index)

  def run
    # With this set, `minitest/autorun` does not run the tests again at exit.
    Minitest.class_variable_set(:@@installed_at_exit, true)
    apply_task_settings
    load_test_files
    # Minitest needs a seed to list a class's tests, and normally sets it when it starts a run.
    Minitest.seed = 1 if Minitest.respond_to?(:seed=)
    announce_selected_tests.each { |test| run_test(test) }
    PatchproofReport.finish
    run_after_run_hooks
  end

  private

  def read_list(name)
    File.readlines(File.join(__dir__, name), chomp: true)
  end

  # These are not given to `ruby` as options, because a preloaded file may load `minitest/autorun`.
  def apply_task_settings
    folders = ["lib", *read_list("libraries.txt")]
    $LOAD_PATH.unshift(*folders.map { |folder| File.expand_path(folder) })
    read_list("requires.txt").each do |feature|
      require feature
    rescue ScriptError, StandardError => error
      PatchproofReport.record_load_failure("", error)
    end
  end

  def load_test_files
    read_list("files.txt").each do |file|
      require File.expand_path(file)
    rescue ScriptError, StandardError => error
      PatchproofReport.record_load_failure(file, error)
    end
  end

  def announce_selected_tests
    Minitest::Runnable.runnables.flat_map do |test_class|
      method_names = test_class.runnable_methods.sort
      method_names.filter_map { |method_name| announce_if_selected(test_class, method_name) }
    end
  end

  def announce_if_selected(test_class, method_name)
    file = file_of(test_class, method_name)
    # A spec's methods are numbered in order, so adding one would rename all that follow it.
    name = method_name.sub(/\Atest_\d{4}_/, "")
    id = "#{test_class}##{name}"
    return unless PatchproofReport.selected?(id, file, name)

    SelectedTest.new(test_class, method_name, PatchproofReport.announce(id, file, name))
  end

  # Returns "" for a test that is defined outside the project, such as one that a gem provides.
  def file_of(test_class, method_name)
    source_file = test_class.instance_method(method_name).source_location.first
    file = PatchproofReport.project_path(source_file)
    file.start_with?("/") ? "" : file
  end

  def run_test(test)
    PatchproofReport.record(test.report_index, "began")
    result = test.test_class.new(test.method_name).run

    outcome = outcome_of(result)
    message = result.failure ? PatchproofReport.describe_error(result.failure.error) : ""
    PatchproofReport.record(test.report_index, outcome, message)
  end

  def run_after_run_hooks
    Minitest.class_variable_get(:@@after_run).reverse_each(&:call)
  end

  def outcome_of(result)
    return "skipped" if result.skipped?

    result.passed? ? "passed" : "failed"
  end
end

PatchproofMinitestDriver.new.run
