// Words and colours for numbers and statuses.

import { h } from "./dom.js";

const TONES = { verified: "good", unverified: "notice", awaiting_approval: "notice", failed: "bad", error: "bad", running: "accent" };

export const tone = (status) => TONES[status] ?? "neutral";
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
export const statusOf = (run) => (run.state === "done" ? (run.verdict ?? "error") : run.state);
export const badge = (status) => h(`span.badge.${tone(status)}.${status === "running" ? "live" : ""}`, null, words(status));
export const subject = (run) => `${run.repo}${run.issue ? `#${run.issue}` : ""}`;
export const title = (run) => run.title || (run.kind === "verify" ? "Verification" : subject(run) || run.run_id);

export const count = (number) => new Intl.NumberFormat("en", { notation: "compact" }).format(number);
export const money = (usd) => (usd == null ? "unknown" : `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`);
export const duration = (seconds) =>
  seconds < 60 ? `${seconds.toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;

export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)} h ago` : new Date(time).toLocaleDateString();
}
