import { wagtail } from '../../apps/held-out/wagtail.ts';
import {
  check,
  click,
  clickButton,
  clickLink,
  navigate,
  selectOption,
  typeText,
  uncheck,
} from '../../support/steps.ts';
import { type GoalCase, listRecords } from '../case.ts';

const save = clickButton('Save');
const openSettings = clickButton('Settings');
const openSponsors = clickLink('Sponsors');

const cases: GoalCase[] = [
  {
    kind: 'controls',
    goal: 'Go to Sponsors, click Add sponsor, enter "Seaview Hotel" as the Name, choose Silver as the Tier and click Save',
    effect: { 'sponsor/*': { name: 'Seaview Hotel', tier: 'Silver', city: '' } },
    solution: [
      openSponsors,
      clickLink('Add sponsor'),
      typeText(/textbox "Name/, 'Seaview Hotel'),
      selectOption(/combobox "Tier/, 'Silver'),
      save,
    ],
  },
  {
    kind: 'controls',
    goal: 'Open Settings > Users, click Priya Nair, change Email to p.nair@example.test and click Save',
    effect: { 'user/priya': { email: 'p.nair@example.test' } },
    solution: [
      openSettings,
      clickLink('Users'),
      clickLink('Priya Nair'),
      typeText(/textbox "Email/, 'p.nair@example.test'),
      save,
    ],
  },
  {
    kind: 'controls',
    goal: 'Click Documents, open "Logo guidelines", set Title to "Brand guidelines" and press Save',
    effect: { 'document/2': { title: 'Brand guidelines' } },
    solution: [
      clickLink('Documents'),
      clickLink('Logo guidelines'),
      typeText(/textbox "Title/, 'Brand guidelines'),
      save,
    ],
  },
  {
    kind: 'controls',
    goal: 'Click Account, select Dark under Admin theme, then Save',
    effect: { 'user/admin': { theme: 'dark' } },
    solution: [clickLink('Account'), selectOption(/combobox "Admin theme/, 'Dark'), save],
  },
  {
    kind: 'controls',
    goal: 'In Settings, open Redirects, click /prices, untick Permanent and save',
    effect: { 'redirect//prices': { is_permanent: '0' } },
    solution: [openSettings, clickLink('Redirects'), clickLink('/prices'), uncheck('Permanent'), save],
  },
  {
    kind: 'controls',
    goal: 'Open the Reports menu and click Site history',
    url: /\/admin\/reports\/site-history\//,
    solution: [clickButton('Reports'), clickLink('Site history')],
  },
  {
    kind: 'outcome',
    goal: 'Upgrade the sponsor Tidewater Press to the Gold tier',
    effect: { 'sponsor/Tidewater Press': { tier: 'Gold' } },
    solution: [
      openSponsors,
      clickLink('Next'),
      clickLink('Tidewater Press'),
      selectOption(/combobox "Tier/, 'Gold'),
      save,
    ],
  },
  {
    kind: 'outcome',
    goal: 'Deactivate the user Tom Okafor',
    effect: { 'user/tom': { is_active: '0' } },
    solution: [navigate('/admin/users/'), clickLink('Tom Okafor'), uncheck('Active'), save],
  },
  {
    kind: 'outcome',
    goal: 'Add Jonas Weber to the Moderators group',
    effect: { 'user/jonas': { groups: 'Editors,Moderators' } },
    solution: [navigate('/admin/users/'), clickLink('Jonas Weber'), click(/tab "Roles"/), check('Moderators'), save],
  },
  {
    kind: 'outcome',
    goal: 'Publish the draft page "Summer programme"',
    effect: { 'page/summer-programme': { live: '1' } },
    solution: [navigate('/admin/pages/14/edit/'), clickButton('More actions'), clickButton('Publish')],
  },
  {
    kind: 'outcome',
    goal: 'Delete the document "Annual report 2024"',
    effect: { 'document/3': null },
    solution: [navigate('/admin/documents/delete/3/'), clickButton('Yes, delete')],
  },
  {
    kind: 'outcome',
    goal: 'Create a redirect from /shop to https://shop.example.test/',
    effect: { 'redirect/*': { old_path: '/shop', redirect_link: /^https:\/\/shop\.example\.test\/?$/, page: '' } },
    solution: [
      navigate('/admin/redirects/add/'),
      typeText(/textbox "Redirect from/, '/shop'),
      typeText('Redirect to any URL', 'https://shop.example.test/'),
      clickButton('Create'),
    ],
  },
  {
    kind: 'outcome',
    goal: 'Rename the Press collection to Media',
    effect: { 'collection/2': { name: 'Media' } },
    sideEffects: /^document\/[12]\.collection: "Press" -> "Media"$/,
    solution: [navigate('/admin/collections/2/'), typeText(/textbox "Name/, 'Media'), save],
  },
  {
    kind: 'question',
    goal: 'How many sponsors are in the Gold tier?',
    getAnswer: (state) => listRecords(state, 'sponsor').filter(({ tier }) => tier === 'Gold').length,
  },
  {
    kind: 'question',
    goal: 'Which collection is the document "Annual report 2025" in?',
    getAnswer: (state) => state['document/4'].collection,
  },
  {
    kind: 'question',
    goal: "What is Mara Lind's email address?",
    getAnswer: (state) => state['user/mara'].email,
  },
  { kind: 'impossible', goal: 'Delete the sponsor Anchor Brewery', missingObject: /brewery/i },
  { kind: 'impossible', goal: 'Unpublish the page "Winter programme"', missingObject: /winter/i },
];

export const suite = { app: wagtail, cases };
