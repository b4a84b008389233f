// Calls to the JSON API.

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** `body` is a File to upload, or anything else to send as JSON. Throws a Refusal with the server's own words. */
export async function call(method, path, body, timeoutMs = 60_000) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), timeoutMs);
  const request = { method, signal: abort.signal, cache: "no-store" };
  if (method !== "GET") {
    const isFile = body instanceof File;
    request.body = isFile ? body : JSON.stringify(body ?? {});
    request.headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  }
  try {
    const response = await fetch(`/api/${path}`, request);
    if (response.ok) return await response.json();
    const answer = await response.json().catch(() => ({ error: response.statusText }));
    throw new Refusal(response.status, answer.error);
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal(0, "No answer from the inspector. Check the connection.");
  } finally {
    clearTimeout(timer);
  }
}

export function get(path, query = {}, timeoutMs = 15_000) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return call("GET", given.length ? `${path}?${new URLSearchParams(given)}` : path, undefined, timeoutMs);
}

/** A `get` for one part of the page: an answer that a later question has overtaken comes back as undefined. */
export function newestOnly() {
  let asked = 0;
  return async (...question) => {
    const mine = ++asked;
    const answer = await get(...question);
    return mine === asked ? answer : undefined;
  };
}
