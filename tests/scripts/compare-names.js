// Compares the injected script's roles and names with Chromium's accessibility tree, on third-party pages.
// Usage: node compare-names.js BROWSER [ADMIN_URL USER PASSWORD]. Prints a JSON report.
import { readFileSync, readdirSync, existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { chromium } from 'playwright-core';

const [executablePath, adminUrl, user, password] = process.argv.slice(2);
const resolvePath = (path) => fileURLToPath(new URL(path, import.meta.url));
const CONTROL_ROLE_PATTERN =
  /^(button|link|checkbox|radio|switch|textbox|searchbox|combobox|listbox|slider|spinbutton|option|tab|menuitem\w*|treeitem|DisclosureTriangle\w*|Date|DateTime|InputTime)$/;
// Maps Chromium's internal roles to the closest ARIA role.
const ARIA_ROLES = {
  DisclosureTriangle: 'button',
  DisclosureTriangleGrouped: 'button',
  Date: 'textbox',
  DateTime: 'textbox',
  InputTime: 'textbox',
};

const entrySource = `
  import { clearElementCaches } from './element-cache';
  import { getControlName } from './read/accessible-name';
  import { getControlRole } from './read/roles';
  globalThis.getRoleAndName = (element) => (clearElementCaches(), { role: getControlRole(element), name: getControlName(element) });`;
const injectedScript = buildSync({
  stdin: { contents: entrySource, resolveDir: resolvePath('../../js/src') },
  bundle: true,
  write: false,
}).outputFiles[0].text;

const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
const cdp = await page.context().newCDPSession(page);
const report = {};
const normalizeName = (name) =>
  name
    .replace(/[\s\u200b]+/g, ' ')
    .trim()
    .toLowerCase();

async function comparePage(source) {
  const counts = (report[source] ??= { control_count: 0, match_count: 0, differences: [] });
  await page.evaluate(injectedScript);
  const { nodes } = await cdp.send('Accessibility.getFullAXTree');
  const namedControls = nodes.filter(
    (node) => !node.ignored && CONTROL_ROLE_PATTERN.test(node.role?.value) && normalizeName(node.name?.value ?? ''),
  );
  await Promise.all(
    namedControls.map(async (node) => {
      const { object } = await cdp.send('DOM.resolveNode', { backendNodeId: node.backendDOMNodeId });
      // A native select's options, and the parts of a native picker, belong to the enclosing control.
      const functionDeclaration = `function () { return this.localName === 'option' || this.getRootNode() !== document ? null : getRoleAndName(this) }`;
      const { result } = await cdp.send('Runtime.callFunctionOn', {
        objectId: object.objectId,
        functionDeclaration,
        returnByValue: true,
      });
      if (!result.value) return;
      const expected = `${ARIA_ROLES[node.role.value] ?? node.role.value} "${normalizeName(node.name.value)}"`;
      const actual = `${result.value.role} "${normalizeName(result.value.name)}"`;
      counts.control_count++;
      if (actual === expected) counts.match_count++;
      else counts.differences.push(`expected ${expected}, got ${actual}`);
    }),
  );
}

const govuk = resolvePath('../node_modules/govuk-frontend/dist/govuk');
for (const component of readdirSync(`${govuk}/components`)) {
  const file = `${govuk}/components/${component}/fixtures.json`;
  if (!existsSync(file)) continue;
  const { fixtures } = JSON.parse(readFileSync(file, 'utf8'));
  // Fixtures share ids, so each id is prefixed with its fixture's index.
  const prefixIds = ({ html }, index) =>
    html.replace(
      / (id|for|aria-labelledby|aria-describedby)="([^"]*)"/g,
      (_, key, ids) => ` ${key}="${ids.replace(/\S+/g, `f${index}-$&`)}"`,
    );
  await page.goto('about:blank');
  await page.setContent(
    `<!doctype html><body class="govuk-frontend-supported">${fixtures
      .filter(({ hidden }) => !hidden)
      .map(prefixIds)
      .join('')}`,
  );
  await page.addStyleTag({ path: `${govuk}/govuk-frontend.min.css` });
  await comparePage('govuk-frontend');
}

const parameters = [
  { name: 'id', in: 'path', required: true, schema: { type: 'integer' } },
  { name: 'colour', in: 'query', schema: { type: 'string', enum: ['red', 'blue'] } },
];
const requestBody = { content: { 'application/json': { schema: { $ref: '#/components/schemas/Kettle' } } } };
const buildOperation = (summary, overrides) => ({
  summary,
  tags: ['kettles'],
  parameters,
  responses: { 200: { description: 'Fine', ...requestBody } },
  ...overrides,
});
const spec = {
  openapi: '3.0.0',
  info: { title: 'Kettles', version: '1' },
  servers: [{ url: '/v1' }],
  paths: {
    '/kettles/{id}': {
      get: buildOperation('Read one'),
      put: buildOperation('Change one', { requestBody }),
      delete: buildOperation('Remove one'),
    },
  },
  components: {
    securitySchemes: { key: { type: 'http', scheme: 'basic' } },
    schemas: { Kettle: { type: 'object', properties: { name: { type: 'string' } } } },
  },
};
await page.goto('about:blank');
await page.setContent('<!doctype html><div id="app"></div>');
await page.addStyleTag({ path: resolvePath('../node_modules/swagger-ui-dist/swagger-ui.css') });
await page.addScriptTag({ path: resolvePath('../node_modules/swagger-ui-dist/swagger-ui-bundle.js') });
await page.evaluate(
  (spec) =>
    void globalThis.SwaggerUIBundle({
      dom_id: '#app',
      spec,
      docExpansion: 'full',
      filter: true,
      tryItOutEnabled: true,
    }),
  spec,
);
await page.getByRole('button', { name: 'Execute' }).nth(2).waitFor();
await comparePage('Swagger UI');

if (adminUrl) {
  await page.goto(adminUrl);
  await comparePage('Django admin');
  await page.getByLabel('Username').fill(user);
  await page.getByLabel('Password').fill(password);
  await page.getByRole('button', { name: 'Log in' }).click();
  await page.waitForURL(adminUrl);
  for (const path of [
    '',
    'auth/user/',
    'auth/user/add/',
    'auth/user/1/change/',
    'auth/group/add/',
    'password_change/',
  ]) {
    await page.goto(adminUrl + path);
    await comparePage('Django admin');
  }
}
await browser.close();
console.log(JSON.stringify(report, null, 2));
