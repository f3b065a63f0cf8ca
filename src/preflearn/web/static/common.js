// What the three pages share. Users' text reaches a page only as text nodes, through `make`.

export const byId = (id) => document.getElementById(id);
export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
export const counted = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

// A name over a bar that is filled to `share`.
export function bar(name, share) {
  const filled = make("span", "bar");
  filled.style.setProperty("--share", Math.min(share, 1));
  return make("li", "", make("bdi", "", name), filled);
}

export function notice(text) {
  byId("notice").textContent = text;
  byId("notice").hidden = !text;
}

// The server's reply, or null if it refuses. While it is away or busy the request is repeated,
// which is safe because it does each turn once.
export async function request(path, body) {
  const headers = { "content-type": "application/json" };
  const options = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  for (let wait = 250; ; wait = Math.min(2 * wait, 3000)) {
    try {
      const response = await fetch(location.pathname + path, options);
      if (response.ok || response.status === 409) {
        const reply = await response.json();
        notice(response.ok ? "" : "That question was already answered in another window.");
        return reply;
      }
      if (response.status < 500 && response.status !== 429) {
        notice(await response.text());
        return null;
      }
    } catch {
      // The connection is down.
    }
    notice("Waiting for the server. Keep this page open, and nothing is lost.");
    await pause(wait);
  }
}
