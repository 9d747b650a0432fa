// Sends requests to the server. A failure is thrown as an error with the server's message and hint.

import { capitalize } from "./format.js";

/** Gets `path`, and returns the reply's JSON. */
export async function getJson(path) {
  const response = await send(path);
  return response.json();
}

/** Gets `path`, and returns the reply's text. */
export async function getText(path) {
  const response = await send(path);
  return response.text();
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
    throw new Error("The server cannot be reached.");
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
  const { error = response.statusText, hint = "" } = body;
  return `${capitalize(error)}. ${hint}`;
}
