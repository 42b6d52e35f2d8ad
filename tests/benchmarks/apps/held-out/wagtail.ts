// Wagtail: a server-rendered content management system, with one page type and one snippet type. Email is discarded.

import { cpSync } from 'node:fs';
import { join } from 'node:path';

import { type App, PASSWORD } from '../../support/app.ts';
import { installOnce, installPythonPackages } from '../../support/install.ts';
import { fetchOk, runProgram, startServer } from '../../support/process.ts';
import { readSqliteState } from '../../support/state.ts';
import { clickButton, typePassword, typeText } from '../../support/steps.ts';

const VERSION = '8.0.1';

const QUERIES = {
  // A draft exists only as a revision, so the latest revision's fields are read too.
  page: `select p.slug key, p.title, summary, live, locked, show_in_menus, seo_title, search_description,
    (select title from wagtailcore_page where path = substr(p.path, 1, length(p.path) - 4)) parent,
    content ->> 'title' draft_title, content ->> 'slug' draft_slug, content ->> 'summary' draft_summary,
    content ->> 'seo_title' draft_seo_title, content ->> 'search_description' draft_search_description,
    content ->> 'show_in_menus' draft_show_in_menus
    from wagtailcore_page p join website_articlepage on page_ptr_id = p.id
    left join wagtailcore_revision r on r.id = latest_revision_id`,
  restriction: 'select id key, * from wagtailcore_pageviewrestriction',
  comment: 'select id key, page_id, text from wagtailcore_comment',
  workflow: 'select id key, * from wagtailcore_workflow',
  workflowTask: 'select id key, * from wagtailcore_task',
  workflowState: 'select id key, object_id, status from wagtailcore_workflowstate',
  sponsor: 'select name key, * from website_sponsor',
  redirect: `select old_path key, old_path, is_permanent, redirect_link, site_id, title page
    from wagtailredirects_redirect left join wagtailcore_page p on p.id = redirect_page_id`,
  collection: 'select id key, name, depth from wagtailcore_collection',
  document: `select d.id key, title, name collection,
    (select group_concat(tag_id) from taggit_taggeditem where object_id = d.id) tags
    from wagtaildocs_document d join wagtailcore_collection c on c.id = collection_id`,
  site: 'select id key, * from wagtailcore_site',
  user: `select username key, u.*,
    (select group_concat(g.name order by g.name) from auth_user_groups m join auth_group g on g.id = group_id
      where m.user_id = u.id) groups,
    coalesce(theme, 'system') theme, preferred_language, current_time_zone
    from auth_user u left join wagtailusers_userprofile p on p.user_id = u.id`,
  group: `select name key, *,
    (select group_concat(permission_id order by permission_id) from auth_group_permissions where group_id = g.id)
      permissions
    from auth_group g`,
};

function getDjangoCommand(installation: string, dataDirectory: string) {
  const env = {
    PYTHONPATH: join(import.meta.dirname, 'wagtail'),
    DJANGO_SETTINGS_MODULE: 'settings',
    DATA_DIRECTORY: dataDirectory,
    ADMIN_PASSWORD: PASSWORD,
  };
  return { program: join(installation, 'bin/django-admin'), env };
}

export const wagtail: App = {
  name: 'wagtail',
  homePath: '/admin/',
  signInSteps: [typeText('Username*', 'admin'), typePassword('Password*'), clickButton('Sign in')],
  signedInText: 'editor guide',

  async start({ directory, port, url, resources }) {
    const installation = await installOnce(`wagtail-${VERSION}`, async (target) => {
      await installPythonPackages(target, [`wagtail==${VERSION}`, 'Django==5.2.20']);
      // Migrations are slow, so the cache keeps an empty migrated database.
      const { program, env } = getDjangoCommand(target, target);
      await runProgram(program, ['migrate'], { env });
    });
    const [dataDirectory, seededDirectory] = ['data', 'seeded'].map((name) => join(directory, name));
    const { program, env } = getDjangoCommand(installation, dataDirectory);
    const database = join(dataDirectory, 'site.db');
    cpSync(join(installation, 'site.db'), database);
    await runProgram(program, ['shell', '--no-imports', '--command', 'import seed'], { env });
    cpSync(dataDirectory, seededDirectory, { recursive: true });
    const args = ['runserver', '--noreload', '--insecure', '--skip-checks', `127.0.0.1:${port}`];
    resources.use(await startServer(program, args, { env, probe: () => fetchOk(`${url}/admin/login/`) }));

    return {
      readState: async () => readSqliteState(database, QUERIES, /^(last_login|date_joined)$/),
      restoreState: async () => cpSync(seededDirectory, dataDirectory, { recursive: true }),
    };
  },
};
