"use strict";

const byId = (id) => document.getElementById(id);

// The site does not know where it will be served, so the install command is finished here.
if (location.protocol.startsWith("http")) {
  const site = new URL("..", document.currentScript.src);
  const address = site.origin + site.pathname.replace(/\/$/, "");
  const isPlain = /^[\w:/.%~@+-]+$/.test(address);
  byId("address").textContent = isPlain ? address : `'${address.replaceAll("'", "%27")}'`;
  if (navigator.clipboard) {
    const copy = byId("copy");
    copy.hidden = false;
    copy.addEventListener("click", async () => {
      await navigator.clipboard.writeText(byId("install").textContent);
      copy.textContent = "Copied";
      setTimeout(() => (copy.textContent = "Copy"), 1500);
    });
  }
}

const search = byId("search");
if (search) {
  const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  const cards = Array.from(document.querySelectorAll(".cards li"), (card) => {
    const [name, description] = card.children;
    return [card, fold(`${name.textContent} ${description.textContent} ${card.dataset.words}`)];
  });
  const filter = () => {
    const words = fold(search.value).split(/\s+/).filter(Boolean);
    let shown = 0;
    for (const [card, text] of cards) {
      card.hidden = !words.every((word) => text.includes(word));
      shown += !card.hidden;
    }
    byId("shown").textContent = words.length ? `${shown.toLocaleString("en")} of ` : "";
    byId("none").hidden = shown > 0;
  };
  search.hidden = false;
  search.addEventListener("input", filter);
  // A browser puts the typed words back when its user returns from a skill's page.
  addEventListener("pageshow", filter);
}
