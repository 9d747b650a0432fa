// Requests to the server. A failure is thrown with the server's own words.

async function send(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  // The login has run out, and loading again shows the way back in.
  if (response.status === 401 && !path.startsWith("/auth/")) location.reload();
  const { error = response.statusText, hint = "" } = await response.json().catch(() => ({}));
  throw new Error(`${error.charAt(0).toUpperCase()}${error.slice(1)}. ${hint}`);
}

export const get = async (path) => (await send(path)).json();
export const getText = async (path) => (await send(path)).text();
export const post = async (path, body = {}) =>
  (await send(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) })).json();

/** Does `work`, and puts its failure into the element `problem`. */
export async function attempt(problem, work) {
  try {
    await work();
    problem.textContent = "";
  } catch (error) {
    problem.textContent = error.message;
  }
}

/** Calls `work` now, and again `seconds` after each call while the page is in view and `isDue`. */
export async function repeat(seconds, work, isDue = () => true) {
  await work();
  for (;;) {
    await new Promise((wake) => setTimeout(wake, seconds * 1000));
    if (!document.hidden && isDue()) await work();
  }
}
