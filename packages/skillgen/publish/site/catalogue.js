// What the pages do beyond being read. Without this script every page and link still works.
"use strict";

// Laying out hundreds of cards at each key would make typing lag.
const MOST_RESULTS = 60;

const all = (selector) => [...document.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);

// The site does not know where it will be served, so the install commands are finished here.
function offerInstall(site) {
  const address = site.origin + site.pathname.replace(/\/$/, "");
  const isPlain = /^[\w:/.%~@+-]+$/.test(address);
  for (const way of all(".way")) {
    const [code, button, failure] = ["code", "button", ".failure"].map((part) => way.querySelector(part));
    way.querySelector(".address").textContent = isPlain ? address : `'${address.replaceAll("'", "%27")}'`;
    button.hidden = false;
    button.addEventListener("click", async () => {
      try {
        // Over plain HTTP there is no clipboard at all, which lands in the same place as a refusal.
        await navigator.clipboard.writeText(code.textContent);
        failure.textContent = "";
        button.textContent = "Copied";
        setTimeout(() => (button.textContent = "Copy"), 1500);
      } catch {
        getSelection().selectAllChildren(code);
        failure.textContent = "The browser would not copy it. The command is selected: copy it yourself.";
      }
    });
  }
}

function clampDescription(description, more) {
  description.classList.add("clamped");
  const offer = () => (more.hidden = description.scrollHeight <= description.clientHeight + 1);
  new ResizeObserver(offer).observe(description);
  more.addEventListener("click", () => {
    description.classList.remove("clamped");
    offer();
  });
}

// The query lives in the address, and links carry it from page to page, so no way back loses it.
const queryString = (query) => (query.trim() ? `?${new URLSearchParams({ q: query })}` : "");

function carry(query, links) {
  for (const link of links) link.search = queryString(query);
}

function offerSearch(input, firstQuery) {
  const search = makeSearch(SEARCH_INDEX);
  const [list, status] = [document.querySelector(".cards"), byId("status")];
  const cards = [...list.children];
  const summary = status.textContent;
  let shown = cards;

  function outcome({ positions, isNear }) {
    if (!positions.length) return "No skill matches. Here are all of them.";
    if (isNear) return "No skill has those words. These are the nearest in spelling.";
    if (positions.length === 1) return "1 skill matches.";
    const count = `${positions.length.toLocaleString("en")} skills match`;
    return positions.length > MOST_RESULTS ? `${count}. These are the best ${MOST_RESULTS}.` : `${count}, best first.`;
  }

  function show(query) {
    const found = query.trim() ? search(query) : null;
    const best = found?.positions.slice(0, MOST_RESULTS).map((position) => cards[position]);
    const chosen = best?.length ? best : cards;
    status.textContent = found ? outcome(found) : summary;
    carry(query, chosen.map((card) => card.querySelector("a")));
    if (chosen !== shown) list.replaceChildren(...chosen);
    shown = chosen;
  }

  let waiting;
  function remember() {
    clearTimeout(waiting);
    history.replaceState(null, "", new URL(queryString(input.value), location.href.replace(/[?#].*/, "")));
  }

  input.hidden = false;
  input.value = firstQuery;
  if (firstQuery) show(firstQuery);
  input.addEventListener("input", () => {
    show(input.value);
    // Safari refuses to change the address as often as a person can type.
    clearTimeout(waiting);
    waiting = setTimeout(remember, 300);
  });
  input.addEventListener("change", remember);
}

// A link to the list of files is to one that may be folded.
function unfoldFiles() {
  if (location.hash === "#files") all(".files details").forEach((details) => (details.open = true));
}

// What is unfolded is kept with the page's entry in the history, for Back and for a reload.
const rememberFolds = () => history.replaceState({ unfolded: all("details").map((it) => it.open) }, "");

function restoreFolds() {
  all("details").forEach((details, at) => {
    if (history.state?.unfolded?.[at]) details.open = true;
    details.addEventListener("toggle", rememberFolds);
  });
}

// Followed as a link, a view's button would scroll the page and add an entry to the history.
function switchView(event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const [left, top] = [scrollX, scrollY];
  location.replace(event.currentTarget.href);
  scrollTo(left, top);
  rememberFolds();
}

const query = (new URLSearchParams(location.search).get("q") ?? "").slice(0, 1000);
if (location.protocol.startsWith("http")) offerInstall(new URL("..", document.currentScript.src));
if (byId("more")) clampDescription(byId("description"), byId("more"));
if (byId("search")) offerSearch(byId("search"), query);
else if (query) carry(query, all('a[href*=".html"]:not([rel], [href^="#"])'));
for (const link of all(".file-bar a")) link.addEventListener("click", switchView);
restoreFolds();
unfoldFiles();
addEventListener("hashchange", unfoldFiles);
