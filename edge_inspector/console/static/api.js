// Calls to the JSON API.

import { t } from "./words.js";

/** Why something was not done, in the tablet's language. Status 0 means that no answer came. */
export class Refusal extends Error {
  constructor(message, status = 400) {
    super(message);
    this.status = status;
  }
}

/** What the server has no catalogue entry for may name a path or a key, so the page has words of its own for it. */
function refusal(status, answer) {
  if (answer?.words) return new Refusal(t(answer.words, answer.figures), status);
  if (status === 503 && !answer) status = 0; // from a proxy
  const words = {
    401: t("Sign in to see the loom."),
    404: t("That is not in the records."),
    413: t("That is too large to send."),
    503: t("The inspector does not answer. Check whether the change was made."),
    507: t("The disk is full or failing. Changes may not be kept."),
  };
  if ([0, 502, 504].includes(status)) return new Refusal(t("No answer from the inspector. Check the connection."), 0);
  return new Refusal(words[status] ?? t("The inspector could not do that."), status);
}

export function withQuery(path, query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** Gives the JSON answer, or a picture as a Blob. */
export async function call(method, path, body, timeoutMs = 60_000) {
  const sent = method === "GET" ? {} : { body: JSON.stringify(body ?? {}), headers: { "Content-Type": "application/json" } };
  let response;
  try {
    response = await fetch(`/api/${path}`, { method, signal: AbortSignal.timeout(timeoutMs), cache: "no-store", ...sent });
    if (response.ok) return await (response.headers.get("Content-Type").startsWith("image/") ? response.blob() : response.json());
  } catch {
    throw refusal(0);
  }
  throw refusal(response.status, await response.json().catch(() => undefined));
}

/** `onProgress` gets the share that has been sent, which `fetch` cannot tell. */
export function upload(path, file, onProgress) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json", timeout: 600_000 });
    request.upload.onprogress = ({ loaded, total }) => onProgress(total ? loaded / total : 1);
    request.onloadend = () => (request.status === 201 ? resolve(request.response) : reject(refusal(request.status, request.response)));
    request.open("POST", `/api/${path}`);
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.send(file);
  });
}
