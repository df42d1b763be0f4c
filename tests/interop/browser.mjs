// Drives a real Chromium: one JSON step per input line, and the page as it then is per output line.
import { execFileSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import AxeBuilder from '@axe-core/playwright';
import { chromium } from 'playwright-core';

const DESKTOP = { width: 1200, height: 800 };
const PHONE = { width: 360, height: 720 };

const browser = await chromium.launch({
  executablePath: execFileSync('sh', ['-c', 'command -v chromium']).toString().trim(),
  // Nothing but this machine can be reached.
  args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1'],
});
let page;

let lastRequest;

async function forget() {
  await page?.context().close();
  const context = await browser.newContext({ ignoreHTTPSErrors: true, viewport: DESKTOP, locale: 'en-GB' });
  page = await context.newPage();
  page.setDefaultTimeout(30_000);
  page.on('request', (request) => request.isNavigationRequest() && (lastRequest = request));
}

async function inspect(name) {
  const faults = [];
  const [method, address, body] = [lastRequest.method(), page.url(), lastRequest.postData()];
  for (const language of ['zh-CN', 'en-GB']) {
    // In a context of its own, because a browser's language cannot be changed.
    const state = await page.context().storageState();
    const context = await browser.newContext({ ignoreHTTPSErrors: true, locale: language, storageState: state });
    const copy = await context.newPage();
    if (method === 'POST') {
      const headers = { origin: new URL(address).origin, 'accept-language': language, 'content-type': 'application/x-www-form-urlencoded' };
      const response = await context.request.post(address, { data: body, headers });
      await copy.route(address, (route) => route.fulfill({ response }));
    }
    await copy.goto(address);
    for (const [width, viewport] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
      const colorScheme = (width === 'phone') === (language === 'en-GB') ? 'dark' : 'light';
      await copy.setViewportSize(viewport);
      await copy.emulateMedia({ colorScheme });
      const { violations } = await new AxeBuilder({ page: copy }).analyze();
      faults.push(...violations.map(({ id, nodes }) => `${language} ${width}: ${id} at ${nodes[0].html}`));
      if (await copy.evaluate(() => document.documentElement.scrollWidth > window.innerWidth)) {
        faults.push(`${language} ${width}: it scrolls sideways`);
      }
      if (process.env.SCREENSHOTS) {
        await copy.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${language}-${width}.png`, fullPage: true });
      }
    }
    await context.close();
  }
  return faults;
}

async function perform(step) {
  if (step.forget) await forget();
  if (step.phone) await page.setViewportSize(PHONE);
  if (step.open) await page.goto(step.open);
  if (step.fill) await page.fill(step.fill, step.text);
  if (step.check) await page.check(step.check);
  if (step.unfold) await page.click(step.unfold);
  if (step.click) await Promise.all([page.waitForEvent('load'), page.click(step.click)]);
  const faults = step.inspect && (await inspect(step.inspect));
  const value = step.evaluate && (await page.evaluate(step.evaluate));
  return { url: page.url(), text: await page.innerText('body'), cookies: await page.context().cookies(), faults, value };
}

await forget();
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await perform(JSON.parse(line)).catch((error) => ({ error: error.message }))));
}
await browser.close();
