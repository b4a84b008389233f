// Hearing from the line, and knowing when what was heard is too old to show.

import { call } from "./api.js";
import { afterEachChange, forgetAnswers, hold, redraw, state, withdrawError } from "./store.js";

const POLL_MS = 500;
const STALE_MS = 3000;

// The wall clock can be set back, and the other stands still while a tablet sleeps. Time has passed if either says so.
const now = () => ({ wallMs: Date.now(), steadyMs: performance.now() });
const isStale = (moment) => Math.max(Date.now() - moment.wallMs, performance.now() - moment.steadyMs) >= STALE_MS;

export let heard; // when the last status was asked for
let waiting = now(); // since the last answer of any kind, or since waking
let asked = 0;
let answered = 0;

function setLink(link) {
  if (link === state.link) return;
  state.link = link;
  if (link === "live") return withdrawError();
  forgetAnswers();
  if (link === "signed out") Object.assign(state, { status: undefined, dialog: undefined, message: undefined });
}

const newestStop = ({ alarms }) => alarms.findLast((alarm) => alarm.stops)?.id;

async function listen() {
  const [number, askedAt] = [++asked, now()];
  const answer = await call("GET", "status", undefined, STALE_MS).catch((error) => error);
  if (number < answered || isStale(askedAt) || document.hidden) return;
  answered = number;
  if (answer instanceof Error) {
    const link = { 401: "signed out", 503: "hung" }[answer.status];
    if (!link) return;
    setLink(link);
  } else {
    if (state.link === "live" && newestStop(answer) !== newestStop(state.status)) hold("acknowledge");
    if (state.status?.held_by.length && !answer.held_by.length) withdrawError();
    [state.status, heard] = [answer, askedAt];
    setLink("live");
  }
  waiting = askedAt;
  redraw();
}

function checkFreshness() {
  if (document.hidden || ["lost", "signed out"].includes(state.link) || !isStale(waiting)) return;
  setLink("lost");
  redraw();
}

/** A tablet shows its last picture of the page as it wakes, so the figures go before it sleeps. */
function startAfresh() {
  answered = ++asked;
  waiting = now();
  if (state.link !== "signed out") setLink("connecting");
  redraw();
  if (!document.hidden) listen();
}

export async function keepListening() {
  afterEachChange(listen);
  for (const event of ["visibilitychange", "freeze", "resume"]) document.addEventListener(event, startAfresh);
  setInterval(checkFreshness, 100);
  for (;;) {
    if (!document.hidden) await listen();
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
