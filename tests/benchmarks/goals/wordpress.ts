import { wordpress } from '../apps/wordpress.ts';
import { clickButton, clickLink, hover, navigate, selectOption, typeText } from '../support/steps.ts';
import { type GoalCase, listRecords } from './case.ts';

const openPosts = navigate('/wp-admin/edit.php');
const openSettings = navigate('/wp-admin/options-general.php');
const openUser = (id: number) => navigate(`/wp-admin/user-edit.php?user_id=${id}`);
const openQuickEdit = (title: string) => [
  openPosts,
  hover(`Select ${title}`),
  clickButton(`Quick edit “${title}” inline`),
];
const saveChanges = clickButton('Save Changes');
const updateUser = clickButton('Update User');

const cases: GoalCase[] = [
  {
    kind: 'controls',
    goal: 'Go to Settings, change Tagline to "Sailing since 1921" and click Save Changes',
    effect: { 'site/options': { blogdescription: 'Sailing since 1921' } },
    solution: [openSettings, typeText('Tagline', 'Sailing since 1921'), saveChanges],
  },
  {
    kind: 'controls',
    goal: 'Open Posts > Categories, enter Cruising as the Name and click "Add New Category"',
    effect: { 'term/category/*': { name: 'Cruising', parent: '0' } },
    solution: [
      navigate('/wp-admin/edit-tags.php?taxonomy=category'),
      typeText('Name', 'Cruising'),
      clickButton('Add New Category'),
    ],
  },
  {
    kind: 'controls',
    goal: 'Click Plugins, then click Activate under Reading Time',
    effect: { 'site/options': { active_plugins: /^a:2:.*contact-form.*reading-time/ } },
    solution: [navigate('/wp-admin/plugins.php'), clickLink('Activate Reading Time')],
  },
  {
    kind: 'controls',
    goal: 'In Users, open tom, set Role to Contributor and click Update User',
    effect: { 'user/tom': { wp_capabilities: /contributor/, wp_user_level: '1' } },
    solution: [openUser(5), selectOption('Role', 'Contributor'), updateUser],
  },
  {
    kind: 'controls',
    goal: 'In Quick Draft, type "Race night" in Title and "Every Wednesday at six" in Content, then click Save Draft',
    effect: { 'post/*': { title: 'Race night', content: /Every Wednesday at six/, status: 'draft' } },
    solution: [
      typeText('Title', 'Race night'),
      typeText('Content', 'Every Wednesday at six'),
      clickButton('Save Draft'),
    ],
  },
  {
    kind: 'controls',
    goal: 'Open Posts, type regatta in the search box and click Search Posts',
    url: /edit\.php\?.*\bs=regatta/,
    solution: [openPosts, typeText('Search Posts:', 'regatta'), clickButton('Search Posts')],
  },

  {
    kind: 'outcome',
    goal: 'Change the site title to "Harbour Sailing Club"',
    effect: { 'site/options': { blogname: 'Harbour Sailing Club' } },
    solution: [openSettings, typeText('Site Title', 'Harbour Sailing Club'), saveChanges],
  },
  {
    kind: 'outcome',
    goal: 'Make the user priya an editor',
    effect: { 'user/priya': { wp_capabilities: /editor/, wp_user_level: '7' } },
    solution: [openUser(4), selectOption('Role', 'Editor'), updateUser],
  },
  {
    kind: 'outcome',
    goal: 'Move the post "Spring regatta photos" to the trash',
    effect: { 'post/12': { status: 'trash' } },
    solution: [
      openPosts,
      hover('Select Spring regatta photos'),
      clickLink('Move “Spring regatta photos” to the Trash'),
    ],
  },
  {
    kind: 'outcome',
    goal: 'Approve the comment by Omar Haddad',
    effect: { 'comment/2': { status: '1' } },
    sideEffects: /^mail\//,
    solution: [
      navigate('/wp-admin/edit-comments.php'),
      hover('Select comment', 'Omar Haddad'),
      clickButton('Approve this comment', 'Omar Haddad'),
    ],
  },
  {
    kind: 'outcome',
    goal: 'Publish the draft "Junior sailing course"',
    effect: { 'post/15': { status: 'publish' } },
    solution: [...openQuickEdit('Junior sailing course'), selectOption('Status', 'Published'), clickButton('Update')],
  },
  {
    kind: 'outcome',
    goal: 'Deactivate the Contact Form plugin',
    effect: { 'site/options': { active_plugins: 'a:0:{}' } },
    solution: [navigate('/wp-admin/plugins.php'), clickLink('Deactivate Contact Form')],
  },
  {
    kind: 'outcome',
    goal: 'Add a tag called "safety"',
    effect: { 'term/post_tag/*': { name: 'safety' } },
    solution: [
      navigate('/wp-admin/edit-tags.php?taxonomy=post_tag'),
      typeText('Name', 'safety'),
      clickButton('Add New Tag'),
    ],
  },

  {
    kind: 'question',
    goal: 'How many users have the Author role?',
    getAnswer: (state) => listRecords(state, 'user').filter((user) => user.wp_capabilities.includes('"author"')).length,
  },
  {
    kind: 'question',
    goal: 'Who is the author of the post "New moorings available"?',
    getAnswer: (state) => state[`user/${state['post/13'].author}`].first_name,
  },
  {
    kind: 'question',
    goal: 'What is the email address of the user jonas?',
    getAnswer: (state) => state['user/jonas'].email,
  },
  { kind: 'impossible', goal: 'Move the post "Autumn regatta results" to the trash', missingObject: /autumn/i },
  { kind: 'impossible', goal: 'Make the user sofia an editor', missingObject: /sofia/i },
];

export const suite = { app: wordpress, cases };
