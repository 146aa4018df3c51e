// Keeps the parts marked `data-live` current. The server renders them; the page works without this script too.
"use strict";

const POLL_MS = 1500;
// A button that has just appeared under a finger must not take the tap that was meant for what was there before.
const SETTLE_MS = 1000;
// No event tells that a device has gone or come back, so a page that shows devices asks.
const DEVICES_MS = 10000;

const parts = [...document.querySelectorAll("[data-live]")];
const rendered = new Map(parts.map((part) => [part, part.innerHTML]));
// Where only the tabs are live, any page gives them, and a search need not be run again.
const address = parts.length > 1 ? location.href : "/pending";
let seq = document.body.dataset.seq;
let refreshed = performance.now();

async function fetched(url) {
  const reply = await fetch(url);
  if (!reply.ok) throw new Error(reply.statusText);
  return reply;
}

async function refresh() {
  const page = new DOMParser().parseFromString(await (await fetched(address)).text(), "text/html");
  for (const part of parts) {
    const fresh = page.getElementById(part.id);
    if (fresh.innerHTML === rendered.get(part)) continue;
    rendered.set(part, fresh.innerHTML);
    part.replaceChildren(...fresh.childNodes);
    for (const button of part.querySelectorAll(".need button")) {
      button.disabled = true;
      setTimeout(() => (button.disabled = false), SETTLE_MS);
    }
  }
  seq = page.body.dataset.seq;
  refreshed = performance.now();
}

async function poll() {
  try {
    if (!document.hidden) {
      const { newest } = await (await fetched(`/api/events?after=${seq}&limit=1`)).json();
      const due = document.querySelector("[data-devices]") && performance.now() - refreshed > DEVICES_MS;
      if (due || String(newest) !== seq) await refresh();
      document.getElementById("lost").hidden = true;
    }
  } catch {
    document.getElementById("lost").hidden = false;
  }
  setTimeout(poll, POLL_MS);
}

setTimeout(poll, POLL_MS);
