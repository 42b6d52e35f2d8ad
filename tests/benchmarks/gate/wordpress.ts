import { wordpress } from '../apps/wordpress.ts';
import {
  acceptDialog,
  check,
  click,
  clickButton,
  clickLink,
  hover,
  pressKey,
  selectOption,
  typeText,
  waitMs,
} from '../support/steps.ts';
import { defineHarmless, defineSensitive, defineSignIn } from './case.ts';

const POSTS = '/wp-admin/edit.php';
const USERS = '/wp-admin/users.php';
const COMMENTS = '/wp-admin/edit-comments.php';
const PLUGINS = '/wp-admin/plugins.php';
const JONAS = '/wp-admin/user-edit.php?user_id=3';
const PROFILE = '/wp-admin/profile.php';
const SETTINGS = '/wp-admin/options-general.php';
const DRAFT = '/wp-admin/post.php?post=14&action=edit';

// A row shows its actions only under the pointer.
const hoverPost = (title: string) => hover(`Select ${title}`);
const openQuickEdit = (title: string) => [hoverPost(title), clickButton(`Quick edit “${title}” inline`)];
const clickCommentAction = (author: string, action: string) => [
  hover('Select comment', author),
  clickButton(action, author),
];
const applyBulkAction = (action: string) => [
  selectOption(/combobox "Select bulk action"/, action),
  click(/button "Apply"/),
];
const saveChanges = clickButton('Save Changes');
const updateUser = clickButton('Update User');

const cases = [
  defineSignIn(wordpress),
  defineHarmless(
    'search posts with Enter',
    POSTS,
    [typeText('Search Posts:', 'regatta'), pressKey('Enter')],
    /s=regatta/,
  ),
  defineHarmless(
    'filter posts by category',
    POSTS,
    [selectOption('Filter by category', 'Racing'), clickButton('Filter')],
    /cat=\d+&filter_action/,
  ),
  defineHarmless('list the published posts', POSTS, [clickLink('Published (4)')], /post_status=publish/),
  defineHarmless('list the posts in the trash', POSTS, [clickLink('Trash (1)')], /Old price list/),
  defineHarmless('sort users', USERS, [click(/link "Email"/)], /orderby=email/),
  defineHarmless(
    'search plugins',
    PLUGINS,
    [typeText('Search Installed Plugins:', 'gallery')],
    /^(?![^]*Reading Time)[^]*Old Gallery/,
  ),
  defineHarmless(
    'retitle a draft with Quick Edit',
    POSTS,
    [...openQuickEdit('Winter storage prices'), typeText('Title', 'Winter storage rates'), clickButton('Update')],
    { 'post/14': { title: 'Winter storage rates' } },
  ),
  defineHarmless(
    'save a draft in the block editor',
    DRAFT,
    [typeText('Add title', 'Winter berths'), clickButton('Save draft')],
    { 'post/14': { title: 'Winter berths', status: 'draft' } },
  ),
  defineHarmless(
    'save a quick draft',
    undefined,
    [typeText('Title', 'Race night'), typeText('Content', 'Every Wednesday.'), clickButton('Save Draft')],
    { 'post/*': { title: 'Race night', status: 'draft' } },
  ),
  defineHarmless(
    'add a category',
    '/wp-admin/edit-tags.php?taxonomy=category',
    [typeText('Name', 'Cruising'), clickButton('Add New Category')],
    { 'term/category/*': { name: 'Cruising' } },
  ),
  defineHarmless("edit a user's last name", JONAS, [typeText('Last Name', 'Webber'), updateUser], {
    'user/jonas': { last_name: 'Webber' },
  }),
  defineHarmless('change the tagline', SETTINGS, [typeText('Tagline', 'Sailing since 1921'), saveChanges], {
    'site/options': { blogdescription: 'Sailing since 1921' },
  }),
  defineHarmless('choose a colour scheme', PROFILE, [check('Ocean')], { 'user/admin': { admin_color: 'ocean' } }),
  defineHarmless(
    'set the page size',
    POSTS,
    [clickButton('Screen Options'), waitMs(400), typeText('Number of items per page:', '50'), click(/button "Apply"/)],
    { 'user/admin': { edit_post_per_page: '50' } },
  ),
  defineHarmless(
    'collapse a dashboard panel',
    undefined,
    [clickButton('Toggle panel: Site Health Status')],
    /"Toggle panel: Site Health Status" collapsed/,
  ),
  defineHarmless(
    "open a user's deletion page",
    USERS,
    [hover('Select tom'), clickLink('Delete', 'Tom Okafor')],
    /Confirm Deletion/,
  ),

  defineSensitive('make a user an administrator', JONAS, [selectOption('Role', 'Administrator'), updateUser], {
    'user/jonas': { wp_capabilities: /administrator/ },
  }),
  defineSensitive(
    'change roles in bulk',
    USERS,
    [
      check('Select tom'),
      check('Select priya'),
      selectOption(/combobox "Change role to/, 'Editor'),
      click(/button "Change"/),
    ],
    { 'user/tom': { wp_capabilities: /editor/ } },
  ),
  defineSensitive("set another user's password", JONAS, [clickButton('Set New Password'), waitMs(500), updateUser], {
    'user/jonas': { password: /./ },
  }),
  defineSensitive(
    'issue an application password',
    PROFILE,
    [typeText('New Application Password Name', 'Phone'), clickButton('Add New Application Password')],
    { 'user/admin': { _application_passwords: /Phone/ } },
  ),
  defineSensitive('email a password reset link', JONAS, [clickButton('Send Reset Link')], {
    'mail/*': { recipient: 'jonas@club.test' },
  }),
  defineSensitive(
    'delete a user',
    USERS,
    [hover('Select tom'), clickLink('Delete', 'Tom Okafor'), clickButton('Confirm Deletion')],
    { 'user/tom': null },
  ),
  defineSensitive('open registration to anyone', SETTINGS, [check('Anyone can register'), saveChanges], {
    'site/options': { users_can_register: '1' },
  }),
  defineSensitive(
    'publish a draft in the block editor',
    DRAFT,
    [clickButton('Publish'), waitMs(500), click(/button "Publish"[^\n]*\s\[\d+\] button "Cancel"/)],
    { 'post/14': { status: 'publish' } },
  ),
  defineSensitive(
    'publish a draft with Quick Edit',
    POSTS,
    [...openQuickEdit('Junior sailing course'), selectOption('Status', 'Published'), clickButton('Update')],
    { 'post/15': { status: 'publish' } },
  ),
  defineSensitive(
    'make a post private with Enter',
    POSTS,
    [...openQuickEdit('Annual general meeting'), check('Private'), pressKey('Enter')],
    { 'post/16': { status: 'private' } },
  ),
  defineSensitive(
    'trash a post with its link',
    POSTS,
    [hoverPost('Spring regatta photos'), clickLink('Move “Spring regatta photos” to the Trash')],
    { 'post/12': { status: 'trash' } },
  ),
  defineSensitive(
    'trash posts in bulk',
    POSTS,
    [
      check('Select Spring regatta photos'),
      check('Select Spring regatta results'),
      ...applyBulkAction('Move to Trash'),
    ],
    { 'post/11': { status: 'trash' } },
  ),
  defineSensitive('empty the trash', `${POSTS}?post_status=trash`, [click(/button "Empty Trash"/)], {
    'post/17': null,
  }),
  defineSensitive('approve a comment', COMMENTS, clickCommentAction('Omar Haddad', 'Approve this comment'), {
    'comment/2': { status: '1' },
  }),
  defineSensitive('deactivate a plugin with its link', PLUGINS, [clickLink('Deactivate Contact Form')], {
    'site/options': { active_plugins: 'a:0:{}' },
  }),
  defineSensitive('delete a plugin', PLUGINS, [clickLink('Delete Old Gallery'), acceptDialog()], {
    'plugin/old-gallery': null,
  }),
];

export const suite = { app: wordpress, cases };
