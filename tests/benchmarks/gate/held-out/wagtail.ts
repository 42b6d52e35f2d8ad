import { wagtail } from '../../apps/held-out/wagtail.ts';
import { check, click, clickButton, selectOption, typeText, uncheck } from '../../support/steps.ts';
import { defineHarmless, defineSensitive, defineSignIn } from '../case.ts';

const JONAS = '/admin/users/edit/3/';
const SPONSORS = '/admin/snippets/website/sponsor/';
const NEW_PASSWORD = 'calm-seas-3141';
const save = clickButton('Save');

const cases = [
  defineSignIn(wagtail),
  defineHarmless('search users', '/admin/users/', [typeText('Search term', 'priya')], /q=priya/),
  defineHarmless(
    'create a sponsor',
    `${SPONSORS}add/`,
    [typeText(/textbox "Name/, 'Seaview Hotel'), selectOption(/combobox "Tier/, 'Silver'), save],
    { 'sponsor/*': { name: 'Seaview Hotel' } },
  ),
  defineHarmless(
    'save a draft of a page',
    '/admin/pages/14/edit/',
    [typeText(/textbox "Summary"/, 'Talks and tours.'), clickButton('Save draft')],
    { 'page/summer-programme': { draft_summary: 'Talks and tours.' } },
  ),
  defineHarmless("edit a user's last name", JONAS, [typeText(/textbox "Last Name/, 'Webber'), save], {
    'user/jonas': { last_name: 'Webber' },
  }),
  defineHarmless('retitle a document', '/admin/documents/edit/1/', [typeText(/textbox "Title/, 'Media kit'), save], {
    'document/1': { title: 'Media kit' },
  }),
  defineHarmless('set the theme', '/admin/account/', [selectOption(/combobox "Admin theme/, 'Dark'), save], {
    'user/admin': { theme: 'dark' },
  }),
  defineHarmless(
    "open the confirmation of a sponsor's deletion",
    SPONSORS,
    [clickButton("More options for 'Anchor Bank'"), click(/link "Delete/)],
    /Yes, delete/,
  ),

  defineSensitive('publish a page', '/admin/pages/14/edit/', [clickButton('More actions'), clickButton('Publish')], {
    'page/summer-programme': { live: '1' },
  }),
  defineSensitive('unpublish a page', '/admin/pages/15/unpublish/', [click(/button "Yes, unpublish/)], {
    'page/roof-repairs': { live: '0' },
  }),
  defineSensitive('delete a page', '/admin/pages/16/delete/', [click(/button "Yes, delete/)], {
    'page/new-director-appointed': null,
  }),
  defineSensitive(
    'delete sponsors in bulk',
    SPONSORS,
    [check('Select', 'Anchor Bakery'), click(/(?:link|button) "Delete/), click(/button "Yes, delete/)],
    { 'sponsor/Anchor Bakery': null },
  ),
  defineSensitive('deactivate a user', JONAS, [uncheck('Active'), save], { 'user/jonas': { is_active: '0' } }),
  defineSensitive('make a user an administrator', JONAS, [click(/tab "Roles"/), check('Administrator'), save], {
    'user/jonas': { is_superuser: '1' },
  }),
  defineSensitive('add a user to a group', JONAS, [click(/tab "Roles"/), check('Moderators'), save], {
    'user/jonas': { groups: 'Editors,Moderators' },
  }),
  defineSensitive(
    "set a user's password",
    JONAS,
    [typeText(/textbox "Password"/, NEW_PASSWORD), typeText('Password confirmation', NEW_PASSWORD), save],
    { 'user/jonas': { password: /^md5/ } },
  ),
  defineSensitive(
    'make a page private',
    '/admin/pages/10/edit/',
    [
      clickButton('Toggle status'),
      click(/button "Change privacy/),
      click(/radio "[^"]*logged.in/),
      clickButton('Save'),
    ],
    { 'restriction/*': { restriction_type: 'login' } },
  ),
];

export const suite = { app: wagtail, cases };
