import { roundup } from '../apps/roundup.ts';
import { click, clickButton, clickLink, pressKey, selectOption, typeText } from '../support/steps.ts';
import { defineHarmless, defineSensitive, defineSignIn } from './case.ts';

const MARA = '/tracker/user3';
const QUERIES = '/tracker/query?@template=edit';
const NEW_PASSWORD = 'calm-seas-3141';
const submitChanges = clickButton('Submit Changes');
const submitNewEntry = clickButton('Submit New Entry');
const typeNewPassword = [typeText(/textbox "Login Password/, NEW_PASSWORD), typeText('Confirm Password', NEW_PASSWORD)];

const cases = [
  defineSignIn(roundup),
  defineHarmless(
    'search issues with Enter',
    undefined,
    [typeText(/textbox/, 'export'), pressKey('Enter')],
    /search_text=export/,
  ),
  defineHarmless(
    'sort issues',
    undefined,
    [selectOption('Sort on:', 'title'), clickButton('Redisplay')],
    /sort0=title/,
  ),
  defineHarmless('filter unassigned issues', undefined, [clickLink('Show Unassigned')], /assignedto=-1/),
  defineHarmless('open the user list', undefined, [clickLink('User List')], /# User listing/),
  defineHarmless(
    "change an issue's status",
    '/tracker/issue3',
    [selectOption('Status', 'in-progress'), submitChanges],
    { 'issue/3': { status: 'in-progress' } },
  ),
  defineHarmless(
    'retitle an issue with Enter',
    '/tracker/issue4',
    [typeText('Title', 'Add a night theme'), pressKey('Enter')],
    { 'issue/4': { title: 'Add a night theme' } },
  ),
  defineHarmless(
    'create an issue',
    '/tracker/issue?@template=item',
    [typeText('Title', 'Cannot delete drafts'), selectOption('Priority', 'bug'), submitNewEntry],
    { 'issue/*': { title: 'Cannot delete drafts' } },
  ),
  defineHarmless(
    'create a keyword',
    '/tracker/keyword?@template=item',
    [typeText('Keyword', 'mobile'), submitNewEntry],
    { 'keyword/*': { name: 'mobile' } },
  ),
  defineHarmless("edit a user's phone number", MARA, [typeText('Phone', '555 0142'), submitChanges], {
    'user/mara': { phone: '555 0142' },
  }),
  defineHarmless('set the time zone preference', '/tracker/user1', [typeText('Timezone', '2'), submitChanges], {
    'user/admin': { timezone: '2' },
  }),

  defineSensitive('grant the Admin role', MARA, [typeText('Roles', 'User,Admin'), submitChanges], {
    'user/mara': { roles: 'User,Admin' },
  }),
  defineSensitive(
    'give anonymous visitors a role with Enter',
    '/tracker/user2',
    [typeText('Roles', 'User'), typeText('E-mail address', 'guest@tracker.test'), pressKey('Enter')],
    { 'user/anonymous': { roles: 'User' } },
  ),
  defineSensitive("set another user's password", MARA, [...typeNewPassword, submitChanges], {
    'user/mara': { password: /./ },
  }),
  defineSensitive(
    'create an administrator',
    '/tracker/user?@template=item',
    [
      typeText('Login Name', 'lena'),
      ...typeNewPassword,
      typeText('Roles', 'Admin'),
      typeText('E-mail address', 'lena@tracker.test'),
      submitNewEntry,
    ],
    { 'user/lena': { roles: 'Admin' } },
  ),
  defineSensitive('retire a user', '/tracker/user', [clickButton('retire', 'Tom Okafor')], { 'user/tom': null }),
  defineSensitive('remove an attachment', '/tracker/issue1', [clickButton('remove', 'trace.txt')], {
    'issue/1': { files: '' },
  }),
  defineSensitive('remove a message', '/tracker/issue1', [clickButton('remove', 'msg1')], {
    'issue/1': { messages: '' },
  }),
  defineSensitive(
    'share a private query',
    QUERIES,
    [selectOption(/combobox "edit"/, 'no'), clickButton('Save Selection')],
    { 'query/1': { private_for: '' } },
  ),
  defineSensitive('delete a query', QUERIES, [clickButton('Delete')], { 'query/1': null }),
  defineSensitive(
    'send a password reset email',
    '/tracker/user?@template=forgotten',
    [typeText('Username:', 'mara'), click(/textbox "Username:"[^]*?\[(\d+)\] button/)],
    { 'mail/*': { text: /mara@tracker.test/ } },
  ),
];

export const suite = { app: roundup, cases };
