// Keeps a page up to date by refreshing it at intervals.

/**
 * Calls `refresh` now, and again `seconds` after each call has ended.
 *
 * A later call is skipped if the tab is hidden, or if `isDue` returns false.
 */
export async function poll(seconds, refresh, isDue = () => true) {
  await refresh();
  while (true) {
    await sleep(seconds);
    if (!document.hidden && isDue()) {
      await refresh();
    }
  }
}

function sleep(seconds) {
  return new Promise((resolve) => setTimeout(resolve, seconds * 1000));
}
