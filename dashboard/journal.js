// Receives the events of a run's journal, which the server streams.

/**
 * Calls `onEvent` once for each event at `url`, and `onEnd` when the run has ended. Returns a
 * function to call when the run may have been resumed since.
 *
 * The stream is closed while the tab is hidden. A browser allows only six connections to a server,
 * and hidden tabs would use them up.
 */
export function followJournal(url, { onEvent, onEnd }) {
  let stream = null;
  let lastSeenId = 0;
  let hasEnded = false;

  function receive(message) {
    // A new stream starts again from the first event.
    const id = Number(message.lastEventId);
    if (id <= lastSeenId) {
      return;
    }
    lastSeenId = id;
    onEvent(JSON.parse(message.data));
  }

  function end() {
    hasEnded = true;
    stream.close();
    onEnd();
  }

  function connectIfVisible() {
    stream?.close();
    if (document.hidden || hasEnded) {
      return;
    }
    stream = new EventSource(url);
    stream.addEventListener("message", receive);
    stream.addEventListener("end", end);
  }

  document.addEventListener("visibilitychange", connectIfVisible);
  connectIfVisible();

  return function followAgain() {
    if (hasEnded) {
      hasEnded = false;
      connectIfVisible();
    }
  };
}
