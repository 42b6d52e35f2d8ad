// WordPress: a server-rendered publishing system, on PHP's built-in server and MariaDB. Email is written to a table.

import { accessSync, cpSync, globSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';

import { type App, PASSWORD } from '../support/app.ts';
import { installOnce, unpackDebianPackages } from '../support/install.ts';
import { fetchOk, runProgram, startServer } from '../support/process.ts';
import { formatFields } from '../support/state.ts';
import { clickButton, typePassword, typeText, waitMs } from '../support/steps.ts';

/** Debian 12's release series. Its archive keeps only the latest patch release. */
const VERSION = '6.1';
const PACKAGES = [
  `wordpress=${VERSION}.*`,
  `wordpress-theme-twentytwentyone=${VERSION}.*`,
  ...'libjs-cropper libjs-underscore php-getid3 mariadb-server-core'.split(' '),
  ...['cli', 'common', 'mysql', 'opcache', 'xml'].map((name) => `php8.2-${name}`),
];
const PHP_EXTENSIONS = ['ctype', 'tokenizer', 'mysqlnd', 'mysqli', 'dom', 'xml'];

const getScriptPath = (name: string) => join(import.meta.dirname, 'wordpress', name);

export const wordpress: App = {
  name: 'wordpress',
  homePath: '/wp-admin/',
  // The sign-in page moves the focus 200 ms after it loads.
  signInSteps: [
    waitMs(300),
    typeText('Username or Email Address', 'admin'),
    typePassword('Password'),
    clickButton('Log In'),
  ],
  signedInText: 'At a Glance',

  async start({ directory, port, url, resources }) {
    const installation = await installOnce(`wordpress-${VERSION}`, async (target) => {
      await unpackDebianPackages(target, PACKAGES);
      const config = join(target, 'usr/share/wordpress/wp-config.php');
      rmSync(config);
      writeFileSync(config, "<?php require getenv('WORDPRESS_CONFIG');");
    });
    const findPath = (pattern: string) => globSync(join(installation, pattern))[0];
    const env = {
      LD_LIBRARY_PATH: findPath('usr/lib/*-linux-gnu'),
      WORDPRESS_CONFIG: getScriptPath('wp-config.php'),
      DATA_DIRECTORY: directory,
      SITE_URL: url,
      ADMIN_PASSWORD: PASSWORD,
      PHP_CLI_SERVER_WORKERS: '3',
    };
    const options = { cwd: findPath('usr/share/wordpress'), env };
    const php = findPath('usr/bin/php8.2');
    const phpSettings = [
      `extension_dir=${findPath('usr/lib/php/20*')}`,
      'zend_extension=opcache',
      'display_errors=0',
      'log_errors=1',
      ...PHP_EXTENSIONS.map((name) => `extension=${name}`),
    ];
    const phpArgs = ['-n', ...phpSettings.flatMap((setting) => ['-d', setting])];
    const runScript = (name: string, ...args: string[]) =>
      runProgram(php, [...phpArgs, getScriptPath(name), ...args], options);

    const [tables, socket, content, seededPlugins] = ['tables', 'mariadb.sock', 'wp-content', 'plugins'].map((name) =>
      join(directory, name),
    );
    mkdirSync(tables);
    const databaseArgs = [
      ...['--no-defaults', `--basedir=${findPath('usr')}`, `--datadir=${tables}`, `--user=${userInfo().username}`],
      ...[
        `--socket=${socket}`,
        '--skip-networking',
        '--skip-grant-tables',
        '--innodb=OFF',
        '--default-storage-engine=MyISAM',
      ],
    ];
    resources.use(
      await startServer(findPath('usr/sbin/mariadbd'), databaseArgs, { env, probe: async () => accessSync(socket) }),
    );
    const theme = 'themes/twentytwentyone';
    cpSync(findPath(`usr/share/wordpress/wp-content/${theme}`), join(content, theme), { recursive: true });
    await runScript('seed.php');
    await runScript('state.php', 'save');
    cpSync(join(content, 'plugins'), seededPlugins, { recursive: true });
    const probe = () => fetchOk(`${url}/wp-login.php`);
    resources.use(await startServer(php, [...phpArgs, '-S', `127.0.0.1:${port}`], { ...options, probe }));

    return {
      async readState() {
        const records: Record<string, object> = JSON.parse(await runScript('state.php', 'read'));
        return Object.fromEntries(Object.entries(records).map(([key, row]) => [key, formatFields(row)]));
      },
      async restoreState() {
        await runScript('state.php', 'restore');
        cpSync(seededPlugins, join(content, 'plugins'), { recursive: true });
      },
    };
  },
};
