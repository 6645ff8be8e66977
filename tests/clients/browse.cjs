// Uses a catalogue as a visitor would, and prints what was seen as JSON.
const { chromium } = require(process.env.PLAYWRIGHT);
const [start, skill, words] = process.argv.slice(2);

(async () => {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--disable-gpu", "--disable-quic", "--no-proxy-server"],
  });
  const page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"] });
  const seen = { start, requests: [], errors: [] };
  page.on("request", (request) => seen.requests.push(request.url()));
  page.on("pageerror", (error) => seen.errors.push(error.message));
  page.on("console", (message) => seen.errors.push(message.text()));
  const cards = () => page.locator(".cards li:not([hidden]) h2").allTextContents();
  const overflows = () => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

  await page.goto(start);
  await page.screenshot({ path: "index.png" });
  seen.all = await cards();
  seen.install = await page.textContent("#install");
  await page.fill("#search", words);
  seen.found = await cards();
  await page.click(`.cards a:text-is("${skill}")`);
  await page.waitForLoadState();
  await page.screenshot({ path: "skill.png" });
  seen.text = await page.textContent("pre");
  seen.elementsInText = await page.locator("pre *").count();
  seen.facts = await page.innerText("aside");
  if (await page.isVisible("#copy")) {
    await page.click("#copy");
    await page.waitForSelector("text=Copied");
    seen.copied = await page.evaluate(() => navigator.clipboard.readText());
  }
  await page.setViewportSize({ width: 360, height: 740 });
  await page.emulateMedia({ colorScheme: "dark" });
  await page.screenshot({ path: "phone.png" });
  seen.overflows = await overflows();
  await page.click(".above a");
  await page.waitForLoadState();
  seen.overflows ||= await overflows();
  await browser.close();
  console.log(JSON.stringify(seen));
})();
