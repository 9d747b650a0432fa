// Turns names, numbers and times into text.

const MILLISECONDS_PER_MINUTE = 60 * 1000;
const MINUTES_PER_DAY = 24 * 60;

/** Puts the first letter in upper case. */
export function capitalize(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Turns a name such as "awaiting_approval" into "Awaiting approval". */
export function formatName(name) {
  return capitalize(name).replaceAll("_", " ");
}

/** Shortens a large number, as in "12K". */
export function formatCount(number) {
  return new Intl.NumberFormat("en", { notation: "compact" }).format(number);
}

/** Writes US dollars, with four decimals for an amount below one cent. Null gives "unknown". */
export function formatMoney(usd) {
  if (usd == null) {
    return "unknown";
  }
  const isBelowOneCent = usd > 0 && usd < 0.01;
  const decimals = isBelowOneCent ? 4 : 2;
  return `$${usd.toFixed(decimals)}`;
}

/** Writes a duration, as in "4.2 s" or "3 min 7 s". */
export function formatDuration(seconds) {
  if (seconds < 60) {
    return `${seconds.toFixed(1)} s`;
  }
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

/** Says how long ago `timestamp` was, or gives its date once a day has passed. */
export function formatAge(timestamp) {
  const minutes = Math.floor((Date.now() - Date.parse(timestamp)) / MILLISECONDS_PER_MINUTE);
  if (minutes < 1) {
    return "just now";
  }
  if (minutes < 60) {
    return `${minutes} min ago`;
  }
  if (minutes < MINUTES_PER_DAY) {
    return `${Math.floor(minutes / 60)} h ago`;
  }
  return new Date(timestamp).toLocaleDateString();
}
