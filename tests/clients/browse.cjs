// Uses the site of test_site.py as a visitor would, and prints what was seen as JSON.
const { chromium } = require(process.env.PLAYWRIGHT);
const [start, screen] = process.argv.slice(2);
const SCREENS = {
  desktop: { viewport: { width: 1280, height: 720 } },
  phone: { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true, colorScheme: "dark" },
};

const cards = (page) => page.locator(".cards h2").allTextContents();
const listing = async (page) => ({
  typed: await page.inputValue("#search"),
  cards: await cards(page),
  status: await page.innerText("#status"),
});
const follow = async (page, selector) => {
  await Promise.all([page.waitForEvent("load"), page.locator(selector).first().click()]);
};
const topOf = (page, selector) => page.locator(selector).evaluate((it) => Math.round(it.getBoundingClientRect().top));
const isCut = (page, selector) => page.locator(selector).evaluate((it) => it.scrollHeight > it.clientHeight + 1);
const visit = (page, name) => page.goto(new URL(`catalogue/${name}`, start).href);

const visits = {
  async searches(page) {
    await page.goto(start);
    const seen = { "": await listing(page) };
    for (const query of ["rolling back releases", "spreadsheets", "deplyo", "zzzzqq"]) {
      await page.fill("#search", query);
      seen[query] = await listing(page);
    }
    await page.fill("#search", "");
    return { ...seen, cleared: await listing(page) };
  },

  async ways(page) {
    await page.goto(start);
    await page.fill("#search", "chores & café");
    await page.waitForURL(/q=chores/);
    const seen = { first: await listing(page) };
    const shared = await page.context().newPage();
    await shared.goto(page.url());
    seen.shared = await listing(shared);
    await shared.close();
    await page.locator("#skill-chore-25").evaluate((it) => it.scrollIntoView({ block: "center" }));
    const note = async (name) => (seen[name] = { ...(await listing(page)), top: await topOf(page, "#skill-chore-25") });
    await note("scrolled");
    await page.reload();
    await note("reloaded");
    await follow(page, "#skill-chore-25 a");
    await page.goBack();
    await note("back");
    await follow(page, "#skill-chore-25 a");
    await follow(page, ".files a");
    await follow(page, ".above a");
    await note("linked");
    return { ...seen, height: page.viewportSize().height };
  },

  async skill(page) {
    await page.goto(start);
    const seen = { cardIsCut: await isCut(page, "#skill-deploy p") };
    await follow(page, "#skill-deploy a");
    await page.screenshot({ path: `${screen}.png` });
    seen.isCut = [await isCut(page, "#description")];
    await page.click("#more");
    seen.isCut.push(await isCut(page, "#description"));
    seen.prose = await page.innerText(".prose");
    seen.facts = await page.innerText("aside");
    seen.colours = await page.$$eval(".prose pre, .prose pre span", (all) => all.map((it) => getComputedStyle(it).color));
    seen.pictures = await page.$$eval("img", (all) => Promise.all(all.map((it) => {
      it.loading = "eager";
      return it.decode().then(() => it.naturalWidth);
    })));
    seen.tableFits = await page.$eval(".table", (it) => it.scrollWidth <= it.clientWidth);
    seen.files = [await page.locator(".files li:visible").count()];
    await page.click(".files summary");
    seen.files.push(await page.locator(".files li:visible").count());
    const views = async () => [await page.isVisible(".prose"), await page.isVisible(".source")];
    seen.views = [await views()];
    await page.click("#source");
    await page.reload();
    seen.views.push(await views());
    seen.source = await page.textContent(".source");
    await page.click("#rendered");
    await follow(page, '.prose a:text-is("the steps")');
    seen.reference = await page.innerText(".prose :target");
    await follow(page, '.prose a:text-is("the script")');
    seen.script = await page.textContent(".source");
    return seen;
  },

  async place(page) {
    await visit(page, "deploy.html");
    await page.click(".files summary");
    await page.locator(".file-bar").evaluate((it) => it.scrollIntoView({ block: "center" }));
    const state = async () => [await topOf(page, ".file-bar"), await page.evaluate(() => history.length)];
    const seen = { taps: [await state()] };
    for (const view of ["#source", "#rendered", "#source"]) {
      await page.click(view);
      await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
      seen.taps.push(await state());
    }
    await page.screenshot({ path: `${screen}-source.png` });
    await follow(page, ".files details a");
    await page.goBack();
    return { ...seen, filesAfterBack: await page.locator(".files li:visible").count() };
  },

  async install(page) {
    await visit(page, "deploy.html");
    const seen = { commands: await page.locator(".command code").allTextContents(), copied: [], failures: [] };
    for (const button of await page.locator(".command button:visible").all()) {
      await button.click();
      await button.filter({ hasText: "Copied" }).waitFor();
      seen.copied.push(await page.evaluate(() => navigator.clipboard.readText()));
    }
    // A browser may refuse, and over plain HTTP it has no clipboard at all.
    for (const refuses of seen.copied.length ? [true, false] : []) {
      await page.reload();
      await page.evaluate((refuses) => {
        const value = refuses ? { writeText: () => Promise.reject(new Error("denied")) } : undefined;
        Object.defineProperty(navigator, "clipboard", { value });
      }, refuses);
      await page.locator(".command button").first().click();
      const selected = await page.evaluate(() => getSelection().toString());
      seen.failures.push([await page.locator(".failure").first().innerText(), selected]);
    }
    return seen;
  },

  async overflowing(page) {
    const names = [];
    for (const name of ["../index.html", "deploy.html", "deploy.html#source", "deploy--scripts-run-sh.html"]) {
      await visit(page, name);
      if ((await page.evaluate(() => document.documentElement.scrollWidth)) > page.viewportSize().width) names.push(name);
    }
    return names;
  },
};

(async () => {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--disable-gpu", "--disable-quic", "--no-proxy-server"],
  });
  const seen = { start, requests: [], errors: [] };
  try {
    const context = await browser.newContext({ ...SCREENS[screen], permissions: ["clipboard-read", "clipboard-write"] });
    context.on("request", (request) => seen.requests.push(request.url()));
    context.on("weberror", (error) => seen.errors.push(error.error().message));
    context.on("console", (message) => seen.errors.push(message.text()));
    const page = await context.newPage();
    for (const [name, use] of Object.entries(visits)) seen[name] = await use(page);

    const plain = await browser.newPage({ ...SCREENS[screen], javaScriptEnabled: false });
    await plain.goto(start);
    await follow(plain, "#skill-deploy a");
    await plain.click("#source");
    seen.sourceWithoutScripts = await plain.isVisible(".source");
  } finally {
    await browser.close();
  }
  console.log(JSON.stringify(seen));
})();
