# Loads the files under test/, runs their minitest classes in a fixed order, and writes the report.
require "minitest"
require_relative "report"

faults = false
Dir.glob("test/**/{test_*,*_test}.rb").sort.each do |file|
  require File.expand_path(file)
rescue ScriptError, StandardError => error
  faults = true
  PatchproofReport.unbuilt(file, error)
end

Minitest.seed = 1 if Minitest.respond_to?(:seed=)
due = Minitest::Runnable.runnables.flat_map do |suite|
  suite.runnable_methods.sort.filter_map do |method|
    file = PatchproofReport.relative(suite.instance_method(method).source_location.first)
    # A spec's methods are numbered in order, so an added one would rename the rest.
    name = method.sub(/\Atest_\d{4}_/, "")
    test = ["#{suite}##{name}", file.start_with?("/") ? "" : file, name]
    [suite, method, PatchproofReport.due(*test)] if PatchproofReport.selected?(*test)
  end
end

due.each do |suite, method, index|
  PatchproofReport.record(index, "began")
  result = suite.new(method).run
  event = result.skipped? ? "skipped" : result.passed? ? "passed" : "failed"
  faults ||= event == "failed"
  PatchproofReport.record(index, event, result.failure ? PatchproofReport.explain(result.failure.error) : "")
end
PatchproofReport.finish(faults)
