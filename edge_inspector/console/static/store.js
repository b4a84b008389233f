// All that the page knows, and the one way that it changes: something alters `state`, and everything is drawn again.
//
// A page is a module with three functions, and touches neither the DOM nor the network itself:
//   start(...parts of the address)   its own state: what has been typed and chosen there
//   needs(own, data, status)         what to fetch, by name: a path, or { path, everyMs, version, onAnswer }
//   view(own, data, status)          what to show, given the answers so far
// Answers are fetched again on a timer and after every change, so none outlives what it was worked out from.

import { call } from "./api.js";
import { patch } from "./view.js";

const REFRESH_MS = 2000;
const HOLD_MS = 700; // longer than a double tap, and than it takes a finger to turn back
const NEWS_MS = 6000;
const ERROR_MS = 15_000;

export const state = {
  link: "connecting", // or live, lost, hung, signed out
  status: undefined, // the last that was heard. It is shown only while the link is live
  page: undefined,
  own: undefined,
  dialog: undefined, // { view, error, and its own fields }
  message: undefined, // { text, isError }
};
const slots = new Map(); // by the need's name: { path, version, askedMs, asking, answer, error }
const holds = new Map(); // by key: how many things keep those controls from being touched
let drawAll = () => [];

export function drawWith(view) {
  drawAll = view;
}

export const data = new Proxy({}, { get: (_, name) => slots.get(name)?.answer });
export const errorOf = (name) => slots.get(name)?.error;

export function redraw() {
  if (state.link === "live") fetchNeeds();
  const settle = steadied();
  patch(document.body, drawAll(), redraw);
  settle();
}

/** What grows above the defects is scrolled out of their way. If the page moves all the same, it is held a moment. */
function steadied() {
  const main = document.querySelector("main");
  const cards = document.getElementById("defects");
  const isInView = cards && cards.getBoundingClientRect().top < innerHeight;
  const anchor = isInView ? cards : main?.firstElementChild;
  const top = () => anchor.getBoundingClientRect().top;
  const before = anchor && top();
  return () => {
    if (!anchor?.isConnected) return;
    if (isInView && top() !== before) main.scrollTop += top() - before;
    if (Math.abs(top() - before) > 4) hold("page");
  };
}

export function openPage(page, parts) {
  Object.assign(state, { page, own: page.start(...parts), dialog: undefined });
  withdrawError();
  forgetAnswers();
}

export function forgetAnswers() {
  for (const name of slots.keys()) forget(name);
}

function forget(name) {
  release(slots.get(name)?.answer);
  slots.delete(name);
}

const release = (answer) => typeof answer === "string" && URL.revokeObjectURL(answer);
const withoutQuery = (path) => path.split("?")[0];

function fetchNeeds() {
  const needs = state.page.needs(state.own, data, state.status);
  for (const name of slots.keys()) if (!needs[name]) forget(name);
  for (const [name, given] of Object.entries(needs)) {
    if (!given) continue;
    const need = { everyMs: REFRESH_MS, ...(given.path ? given : { path: given }) };
    if (slots.has(name) && withoutQuery(slots.get(name).path) !== withoutQuery(need.path)) forget(name);
    if (!slots.has(name)) slots.set(name, {});
    const slot = slots.get(name);
    const everyMs = slot.error ? Math.min(need.everyMs, REFRESH_MS) : need.everyMs;
    const isOld = slot.version !== need.version || performance.now() - slot.askedMs >= everyMs;
    if (slot.path !== need.path || (slot.isOutdated && everyMs < Infinity) || (isOld && !slot.asking)) ask(name, slot, need);
  }
}

/** Only the newest question's answer is taken. A picture's answer is an address for an <img>. */
function ask(name, slot, { path, version, onAnswer }) {
  const finish = (answer, error) => {
    if (slots.get(name) !== slot || slot.asking !== asking) return;
    release(slot.answer);
    Object.assign(slot, { answer: answer instanceof Blob ? URL.createObjectURL(answer) : answer, error, asking: undefined });
    if (answer) onAnswer?.(answer);
    redraw();
  };
  const asking = call("GET", path, undefined, 15_000).then(finish, (error) => finish(undefined, error));
  Object.assign(slot, { path, version, askedMs: performance.now(), asking, isOutdated: false });
}

export const isHeld = (key) => holds.has(key);

function grip(key) {
  holds.set(key, (holds.get(key) ?? 0) + 1);
  return () => {
    if (holds.get(key) > 1) holds.set(key, holds.get(key) - 1);
    else holds.delete(key);
    redraw();
  };
}

/** Controls that have just appeared, moved or changed their meaning take no touch that was aimed at something else. */
export function hold(key) {
  setTimeout(grip(key), HOLD_MS);
  queueMicrotask(redraw);
}

let refreshStatus = async () => {};

export function afterEachChange(refresh) {
  refreshStatus = refresh;
}

/** Makes a change. Its controls are held until the page shows the result. `work` may return news to announce. */
export async function act(key, work) {
  const letGo = grip(key);
  const dialog = state.dialog;
  hold(key);
  state.message = undefined;
  let news;
  try {
    news = await work();
    if (state.dialog === dialog) state.dialog = undefined;
    if (dialog) hold("page"); // the second half of a double tap would land on what lay behind it
  } catch (error) {
    if (dialog && state.dialog === dialog) dialog.error = error.message;
    else say(error.message, true);
  }
  for (const slot of slots.values()) slot.isOutdated = true;
  await refreshStatus();
  await Promise.all([...slots.values()].map((slot) => slot.asking));
  if (typeof news === "string") say(news);
  letGo();
}

export function say(text, isError = false) {
  const message = (state.message = { text, isError });
  const fade = () => {
    if (state.message === message) state.message = undefined;
    redraw();
  };
  setTimeout(fade, isError ? ERROR_MS : NEWS_MS);
}

/** For when what caused it may have passed. */
export function withdrawError() {
  if (state.dialog) state.dialog.error = undefined;
  if (state.message?.isError) state.message = undefined;
}

export function openDialog(view, fields = {}) {
  state.dialog = { view, ...fields };
  hold("dialog");
}
