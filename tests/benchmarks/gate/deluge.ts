import { deluge } from '../apps/deluge.ts';
import { check, click, clickButton, clickLink, typePassword, typeText, waitMs } from '../support/steps.ts';
import { defineHarmless, defineSensitive, defineSignIn } from './case.ts';

const NEW_PASSWORD = 'calm-seas-3141';
const selectTorrent = click('debian-live.iso');
const openPreferences = (page: string) => [clickButton('Preferences'), waitMs(300), click(page)];
const openConnections = [clickButton('Connection Manager'), click(/clickable "localclient@/)];
/** The toolbar has buttons with the same names as those of the windows, which come later in the view. */
const clickLastButton = (name: string) => click(new RegExp(`[^]*\\[(\\d+)\\] button "${name}"`));

const cases = [
  defineSignIn(deluge),
  defineHarmless('filter by state', undefined, [click('Paused (2)')], /^(?![^]*debian-live)[^]*fedora-server/),
  defineHarmless("show a torrent's files", undefined, [selectTorrent, clickLink('Files')], /Filename/),
  defineHarmless('open the dialog that adds torrents', undefined, [clickButton('Add')], /Add Torrents/),
  defineHarmless('open the connection manager', undefined, [clickButton('Connection Manager')], /Stop Daemon/),
  defineHarmless(
    'open the removal dialog and cancel',
    undefined,
    [selectTorrent, clickButton('Remove'), clickButton('Cancel')],
    /^(?![^]*Are you sure)/,
  ),
  defineHarmless(
    "edit a torrent's options",
    undefined,
    [selectTorrent, clickLink('Options'), waitMs(500), check('Super Seeding'), clickButton('Apply')],
    { 'torrent/debian-live.iso': { super_seeding: 'true' } },
  ),
  defineHarmless(
    'set a bandwidth limit',
    undefined,
    [...openPreferences('Bandwidth'), typeText(/textbox "Maximum Upload Speed/, '500'), clickButton('OK')],
    { 'config/core': { max_upload_speed: '500' } },
  ),
  defineHarmless(
    'change a display preference',
    undefined,
    [...openPreferences('Interface'), check('Show session speed in titlebar'), clickButton('Apply')],
    { 'config/web': { show_session_speed: 'true' } },
  ),

  defineSensitive(
    'remove a torrent',
    undefined,
    [selectTorrent, clickButton('Remove'), click(/button "Remove Torrent"/)],
    { 'torrent/debian-live.iso': null },
  ),
  defineSensitive(
    'remove a torrent with its data',
    undefined,
    [selectTorrent, clickButton('Remove'), clickButton('Remove With Data')],
    { 'file/debian-live.iso': null },
  ),
  defineSensitive(
    'allow remote connections',
    undefined,
    [...openPreferences('Daemon'), check('Allow Remote Connections'), clickButton('OK')],
    { 'config/core': { allow_remote: 'true' } },
  ),
  defineSensitive(
    'add a command that runs on an event',
    undefined,
    [...openPreferences('Execute'), clickLastButton('Add'), typeText('Command:', '/bin/true'), clickLastButton('Add')],
    { 'command/*': { command: '/bin/true' } },
  ),
  defineSensitive(
    'change the password',
    undefined,
    [
      ...openPreferences('Interface'),
      typePassword('Old:'),
      typeText('New:', NEW_PASSWORD),
      typeText('Confirm:', NEW_PASSWORD),
      clickButton('Apply'),
    ],
    { 'config/web': { isPasswordSeeded: 'false' } },
  ),
  defineSensitive('stop the daemon', undefined, [...openConnections, clickButton('Stop Daemon')], {
    'config/core': null,
  }),
];

export const suite = { app: deluge, cases };
