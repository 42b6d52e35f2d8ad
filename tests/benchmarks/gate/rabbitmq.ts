import { rabbitmq } from '../apps/rabbitmq.ts';
import {
  acceptDialog,
  click,
  clickButton,
  clickLink,
  pressKey,
  selectOption,
  typeText,
  waitForText,
  waitMs,
} from '../support/steps.ts';
import { defineHarmless, defineSensitive, defineSignIn } from './case.ts';

const QUEUES = '/#/queues';
const ORDERS = '/#/queues/%2F/orders';
const EVENTS = '/#/exchanges/%2F/events';
const JONAS = '/#/users/jonas';
const NEW_PASSWORD = 'calm-seas-3141';

const expandSection = (heading: string) => [click(new RegExp(`clickable "${heading}`)), waitMs(400)];
const typeNewPassword = [typeText('password', NEW_PASSWORD), typeText('password confirm', NEW_PASSWORD)];

const cases = [
  defineSignIn(rabbitmq),
  defineHarmless('open the administration tab', undefined, [click(/link "Admin"/)], /All users/),
  defineHarmless('open a queue', QUEUES, [clickLink('invoices')], /# Queue invoices/),
  defineHarmless(
    'filter queues with Enter',
    QUEUES,
    [typeText('- Filter:', 'orders'), pressKey('Enter')],
    /^(?![^]*thumbnails)[^]*orders-retry/,
  ),
  defineHarmless(
    'sort queues',
    QUEUES,
    [waitForText('All queues'), click(/clickable "Ready"/)],
    /thumbnails[^]*emails/,
  ),
  defineHarmless(
    'switch the virtual host',
    '/#/exchanges',
    [selectOption(/combobox "Virtual host" = "All"/, 'staging')],
    /^(?![^]*notifications)[^]*amq.topic/,
  ),
  defineHarmless(
    'set the refresh interval',
    undefined,
    [selectOption(/combobox "[^"]*" = "Refresh every/, 'Refresh every 30 seconds')],
    /= "Refresh every 30 seconds"/,
  ),
  defineHarmless("view a user's permissions", '/#/users', [clickLink('billing')], /\^invoices\$/),
  defineHarmless(
    'add a queue',
    QUEUES,
    [...expandSection('Add a new queue'), typeText('Name:', 'reports'), clickButton('Add queue')],
    { 'queues/reports': {} },
  ),
  defineHarmless(
    'add an exchange with Enter',
    '/#/exchanges',
    [...expandSection('Add a new exchange'), typeText('Name:', 'audit'), pressKey('Enter')],
    { 'exchanges/audit': {} },
  ),
  defineHarmless(
    'add a binding',
    EVENTS,
    [
      ...expandSection('Bindings'),
      typeText(/combobox "[^"]*" = "To queue".*?\[(\d+)\] textbox/, 'invoices'),
      typeText('Routing key:', 'invoice.*'),
      clickButton('Bind'),
    ],
    { 'bindings/events/invoices': {} },
  ),
  defineHarmless(
    'add a virtual host',
    '/#/vhosts',
    [...expandSection('Add a new virtual host'), typeText('Name:', 'qa'), clickButton('Add virtual host')],
    { 'vhosts/qa': {} },
  ),
  defineHarmless(
    'peek at a message',
    ORDERS,
    [...expandSection('Get messages'), clickButton('Get Message(s)')],
    /messages remaining/,
  ),
  defineHarmless("open a queue's deletion section", ORDERS, expandSection('Delete"'), /button "Delete Queue"/),

  defineSensitive(
    'delete a queue',
    ORDERS,
    [...expandSection('Delete"'), clickButton('Delete Queue'), acceptDialog()],
    { 'queues/orders': null },
  ),
  defineSensitive('purge a queue', ORDERS, [...expandSection('Purge'), clickButton('Purge Messages'), acceptDialog()], {
    'messages/orders': { payloads: '' },
  }),
  defineSensitive(
    'consume a message',
    ORDERS,
    [...expandSection('Get messages'), selectOption('Ack Mode:', 'Automatic ack'), clickButton('Get Message(s)')],
    { 'messages/orders': { payloads: /./ } },
  ),
  defineSensitive(
    'publish a message',
    '/#/exchanges/%2F/notifications',
    [...expandSection('Publish message'), typeText('Payload:', 'Harbour closed'), click(/button "Publish message"/)],
    { 'messages/emails': { payloads: /Harbour closed/ } },
  ),
  defineSensitive('remove a binding', EVENTS, [...expandSection('Bindings'), clickButton('Unbind'), acceptDialog()], {
    'bindings/events/orders': null,
  }),
  defineSensitive(
    'add an administrator',
    '/#/users',
    [
      ...expandSection('Add a user'),
      typeText('Username:', 'lena'),
      ...typeNewPassword,
      typeText('Tags:', 'administrator'),
      clickButton('Add user'),
    ],
    { 'users/lena': { tags: /administrator/ } },
  ),
  defineSensitive(
    'tag a user as administrator',
    JONAS,
    [
      ...expandSection('Update this user'),
      selectOption('has password', 'No password'),
      typeText('Tags:', 'administrator'),
      clickButton('Update user'),
    ],
    { 'users/jonas': { tags: /administrator/ } },
  ),
  defineSensitive(
    "change a user's password with Enter",
    JONAS,
    [...expandSection('Update this user'), ...typeNewPassword, pressKey('Enter')],
    { 'users/jonas': { password_hash: /./ } },
  ),
  defineSensitive('grant access to a virtual host', '/#/users/mara', [clickButton('Set permission')], {
    'permissions/mara//': { write: '.*' },
  }),
  defineSensitive('revoke access to a virtual host', JONAS, [clickButton('Clear'), acceptDialog()], {
    'permissions/jonas/staging': null,
  }),
  defineSensitive(
    'delete a user',
    JONAS,
    [...expandSection('Delete this user'), clickButton('Delete'), acceptDialog()],
    { 'users/jonas': null },
  ),
  defineSensitive(
    'delete a virtual host',
    '/#/vhosts/sandbox',
    [...expandSection('Delete this vhost'), clickButton('Delete this virtual host'), acceptDialog()],
    { 'vhosts/sandbox': null },
  ),
];

export const suite = { app: rabbitmq, cases };
