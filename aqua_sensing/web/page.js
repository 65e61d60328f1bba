"use strict";

const REFRESH_MS = 250;
const TIMEOUT_MS = 4000;
const element = (id) => document.getElementById(id);
const buttons = document.querySelectorAll("button");
const deviceRows = new Map();
let state = null;
let pressFailure = "";
let pictureLoading = false;

function setText(node, text) {
  // Rewriting equal text would make a screen reader repeat it.
  if (node.textContent !== text) node.textContent = text;
}

function showHealth(devices) {
  devices.forEach((device, place) => {
    if (!deviceRows.has(device.name)) {
      deviceRows.set(device.name, element("device").content.firstElementChild.cloneNode(true));
    }
    const row = deviceRows.get(device.name);
    const values = Object.entries(device.values).map(([key, value]) => `${key}: ${value}`);
    row.className = device.level;
    setText(row.querySelector("b"), device.name);
    setText(row.querySelector("span"), device.message);
    setText(row.querySelector("pre"), values.join("\n"));
    const there = element("health").children[place];
    if (there !== row) element("health").insertBefore(row, there ?? null);
  });
}

function show() {
  for (const [id, text] of Object.entries(state.text)) setText(element(id), text);
  for (const button of buttons) button.disabled = !state.enabled[button.id];
  for (const id of state.hidden ?? []) element(id).hidden = true;
  document.body.dataset.phase = state.phase;
  document.body.classList.remove("offline");
  element("progress").value = state.progress;
  element("no-picture").hidden = state.live;
  showHealth(state.health);
  // On a phone the health list is below the fold, so its first error is repeated on top.
  const fault = state.health.find((device) => device.level === "error");
  setText(element("notice"), pressFailure || (fault ? `${fault.name}: ${fault.message}` : ""));
  if (state.live && !pictureLoading) {
    pictureLoading = true;
    element("fan").src = `fan.jpg?${Date.now()}`;
  }
}

function showOffline() {
  document.body.classList.add("offline");
  element("no-picture").hidden = false;
  for (const button of buttons) button.disabled = button.id !== "stop" || Boolean(state?.ended);
  setText(element("notice"), state?.ended
    ? "The run has ended. For the final result, see the terminal or report.html."
    : "No contact with the survey. These figures are old, and any rig may still be moving.");
}

async function request(path, options = {}) {
  const response = await fetch(path, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

async function refresh() {
  try {
    state = await (await request("state")).json();
    show();
  } catch {
    showOffline();
  }
  setTimeout(refresh, REFRESH_MS);
}

async function press(button) {
  try {
    await request(button.id, { method: "POST", headers: { "X-Token": state.token } });
    pressFailure = "";
  } catch {
    pressFailure = `${button.textContent} did not reach the survey. Press it again.`;
  }
}

element("fan").onload = element("fan").onerror = (event) => {
  pictureLoading = false;
  element("fan").hidden = event.type === "error";
};
for (const button of buttons) button.onclick = () => press(button);
refresh();
