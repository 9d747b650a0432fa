// Sends requests to the server. A failure is thrown as an error with the server's message and hint.

import { capitalize } from "./format.js";

/** Gets `path`, and returns the reply's JSON. */
export async function getJson(path) {
  const response = await send(path);
  return response.json();
}

/** Posts `body` as JSON, and returns the reply's JSON. */
export async function postJson(path, body = {}) {
  const response = await send(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  return response.json();
}

async function send(path, options) {
  let response;
  try {
    response = await fetch(path, options);
  } catch {
    throw new Error("The server cannot be reached. Check your connection, and try again.");
  }
  if (response.ok) {
    return response;
  }

  const hasLoginExpired = response.status === 401 && !path.startsWith("/auth/");
  if (hasLoginExpired) {
    // Without a login, the same address shows the login page.
    location.reload();
  }
  throw new Error(await failureMessage(response));
}

async function failureMessage(response) {
  const body = await response.json().catch(() => ({}));
  if (!body.error) {
    // This reply is not the server's own. A proxy sends one while the server is down.
    return `The server did not answer properly (status ${response.status}). Try again in a moment.`;
  }
  return body.message ?? `${capitalize(body.error)}. ${body.hint}`;
}
