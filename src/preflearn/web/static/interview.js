import { bar, byId, counted, make, pause, request } from "./common.js";

const KEYS = {
  arrowleft: "first", a: "first", 1: "first",
  arrowright: "second", b: "second", 2: "second",
  "=": "tie", t: "tie", 0: "tie",
  s: "skip",
  u: "undo", backspace: "undo",
};
// A second tap has no mark that tells it from a first, so the question stays for this long.
const DOUBLE_TAP_MILLISECONDS = 300;

let screen = null;
let busy = false;
let pointer = "mouse";
let goingOn = false;

function fact(row, side) {
  const value = make("span", "value", make("bdi", "", row.values[side]));
  if (row.higher !== null) {
    const higher = row.higher === side;
    const mark = make("span", "mark", higher ? "▲" : "▼");
    Object.assign(mark, { role: "img", ariaLabel: higher ? "higher" : "lower" });
    value.append(mark);
  }
  return make("span", "fact", make("bdi", "label", row.attribute), " ", value);
}

function showCards() {
  const differing = screen.rows.filter((row) => row.differs);
  const alike = screen.rows.filter((row) => !row.differs);
  byId("cards").style.setProperty("--rows", differing.length + 1);
  byId("cards").classList.toggle("long", differing.length > 10);
  ["first", "second"].forEach((id, side) => {
    const key = Object.assign(make("kbd", "", "←→"[side]), { ariaHidden: "true" });
    const name = make("span", "name", make("bdi", "", screen.names[side]), key);
    byId(id).replaceChildren(name, ...differing.map((row) => fact(row, side)));
  });
  // What both share stays in view, since a preference may depend on it.
  byId("alike").hidden = !alike.length;
  byId("alike").replaceChildren("Both have", ...alike.map((row) => fact(row, 0)));
}

function standing() {
  if (!screen.ranking.length) return "It appears with your first answer.";
  const sure = `${Math.floor(100 * screen.confidence)}% sure`;
  return screen.settled ? `First place is settled: ${sure}.` : `${sure} of first place.`;
}

function show() {
  const enough = screen.answered >= screen.goal || screen.settled;
  const finished = !screen.names || (enough && !goingOn);
  if (!finished) showCards();
  byId("title").textContent = finished ? "Thank you" : "Which do you prefer?";
  byId("count").textContent =
    finished || screen.answered >= screen.goal
      ? counted(screen.answered, "answer")
      : `Question ${screen.answered + 1} of ${screen.goal}`;
  byId("progress").value = finished ? 1 : screen.answered / screen.goal;
  for (const id of ["question", "tie", "skip"]) byId(id).hidden = finished;
  byId("finish").hidden = !finished;
  byId("more").hidden = !screen.names;
  byId("best").textContent = screen.ranking[0]?.name ?? "None: every question was skipped";
  byId("undo").disabled = !screen.can_undo;
  byId("standing").textContent = standing();
  byId("ranking").replaceChildren(...screen.ranking.map((place) => bar(place.name, place.score)));
  byId("interview").hidden = false;
  byId("interview").dataset.turn = screen.turn;
}

async function act(action, hold = 0) {
  const button = byId(action);
  if (busy || button.disabled || button.closest("[hidden]")) return;
  busy = true;
  button.classList.add("chosen");
  const [reply] = await Promise.all([
    request("/answer", { turn: screen.turn, action }),
    pause(hold),
  ]);
  button.classList.remove("chosen");
  screen = reply ?? screen;
  show();
  scrollTo(0, 0);
  busy = false;
}

addEventListener("pointerdown", (event) => (pointer = event.pointerType));

for (const action of new Set(Object.values(KEYS))) {
  byId(action).addEventListener("click", (event) => {
    if (pointer !== "mouse") act(action, DOUBLE_TAP_MILLISECONDS);
    else if (event.detail < 2) act(action);
  });
}

byId("more").addEventListener("click", () => {
  goingOn = true;
  show();
});

addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (!event.repeat) act(action);
});

screen = await request("/screen");
if (screen) show();
