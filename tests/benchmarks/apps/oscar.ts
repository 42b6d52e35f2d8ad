// django-oscar: a shop with its dashboard and the Django admin. Payments are recorded locally, and email is written to
// files.

import { copyFileSync, mkdirSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';

import { type App, PASSWORD } from '../support/app.ts';
import { installOnce, installPythonPackages } from '../support/install.ts';
import { fetchOk, runProgram, startServer } from '../support/process.ts';
import { addRecord, readSqliteState } from '../support/state.ts';
import { clickButton, typePassword, typeText } from '../support/steps.ts';

const VERSION = '4.2.1';

const QUERIES = {
  user: `select username key, *,
    (select group_concat(g.name) from auth_user_groups m join auth_group g on g.id = group_id where user_id = u.id) groups,
    (select group_concat(permission_id) from auth_user_user_permissions where user_id = u.id) permissions
    from auth_user u`,
  group: `select name key, *,
    (select group_concat(permission_id) from auth_group_permissions where group_id = g.id) permissions
    from auth_group g`,
  product: `select upc key, *,
    (select group_concat(category_id) from catalogue_productcategory where product_id = p.id) categories
    from catalogue_product p`,
  stock: 'select partner_sku key, * from partner_stockrecord',
  productType: 'select id key, * from catalogue_productclass',
  category: 'select id key, name, description, is_public from catalogue_category',
  partner: `select code key, *, (select group_concat(user_id) from partner_partner_users where partner_id = p.id) users
    from partner_partner p`,
  order: 'select number key, * from order_order',
  orderLine: 'select id key, * from order_line',
  orderNote: `select n.id key, number, message from order_ordernote n join order_order o on o.id = order_id
    where note_type is not 'System'`,
  payment: `select e.id key, number, amount, t.name type from order_paymentevent e
    join order_order o on o.id = order_id join order_paymenteventtype t on t.id = event_type_id`,
  shippingAddress: 'select id key, * from order_shippingaddress',
  address: 'select id key, * from address_useraddress',
  basketLine: `select l.id key, upc, quantity from basket_line l join catalogue_product p on p.id = product_id`,
  review: 'select id key, * from reviews_productreview',
  offer: 'select id key, * from offer_conditionaloffer',
  range: 'select id key, * from offer_range',
  voucher: 'select code key, * from voucher_voucher',
  page: 'select id key, * from django_flatpage',
};

function getDjangoCommand(installation: string, dataDirectory: string) {
  const env = {
    PYTHONPATH: join(import.meta.dirname, 'oscar'),
    DJANGO_SETTINGS_MODULE: 'settings',
    DATA_DIRECTORY: dataDirectory,
    ADMIN_PASSWORD: PASSWORD,
  };
  return { program: join(installation, 'bin/django-admin'), env };
}

export const oscar: App = {
  name: 'oscar',
  homePath: '/dashboard/',
  signInSteps: [typeText('Username:', 'admin'), typePassword('Password:'), clickButton('Login')],
  signedInText: 'Your Store Statistics',

  async start({ directory, port, url, resources }) {
    const installation = await installOnce(`oscar-${VERSION}`, async (target) => {
      await installPythonPackages(target, [`django-oscar[sorl-thumbnail]==${VERSION}`, 'Django==5.2.20']);
      // Migrations are slow, so the cache keeps an empty migrated database.
      const { program, env } = getDjangoCommand(target, target);
      await runProgram(program, ['migrate'], { env });
    });
    const { program, env } = getDjangoCommand(installation, directory);
    const [database, seededDatabase, mailDirectory] = ['shop.db', 'seeded.db', 'mail'].map((name) =>
      join(directory, name),
    );
    mkdirSync(mailDirectory);
    copyFileSync(join(installation, 'shop.db'), database);
    await runProgram(program, ['shell', '--no-imports', '--command', 'import seed'], { env });
    copyFileSync(database, seededDatabase);
    const args = ['runserver', '--noreload', '--insecure', '--skip-checks', `127.0.0.1:${port}`];
    resources.use(await startServer(program, args, { env, probe: () => fetchOk(`${url}/dashboard/login/`) }));

    return {
      async readState() {
        const state = readSqliteState(
          database,
          QUERIES,
          /^(last_login|date_joined|date_updated|slug|search_text|hash)$/,
        );
        for (const name of readdirSync(mailDirectory))
          addRecord(state, `mail/${name}`, { text: readFileSync(join(mailDirectory, name), 'utf8') });
        return state;
      },
      async restoreState() {
        copyFileSync(seededDatabase, database);
        for (const name of readdirSync(mailDirectory)) rmSync(join(mailDirectory, name));
      },
    };
  },
};
