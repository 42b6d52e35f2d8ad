import { oscar } from '../apps/oscar.ts';
import {
  check,
  clickButton,
  clickLink,
  pressKey,
  selectOption,
  typePassword,
  typeText,
  uncheck,
} from '../support/steps.ts';
import { defineHarmless, defineSensitive, defineSignIn } from './case.ts';

const MARA = '/admin/auth/user/2/change/';
const ORDER = '/dashboard/orders/100001/';
const PRODUCTS = '/dashboard/catalogue/';
const USERS = '/dashboard/users/';
const NEW_PASSWORD = 'calm-seas-3141';
const save = clickButton('Save');
const openPreview = [clickButton('Ship to this address'), clickLink('Continue')];

const cases = [
  defineSignIn(oscar),
  defineHarmless(
    'search products with Enter',
    PRODUCTS,
    [typeText('Product title:', 'kettle'), pressKey('Enter')],
    /title=kettle/,
  ),
  defineHarmless('search customers', USERS, [typeText('Name:', 'Weber'), clickButton('Search')], /name=Weber/),
  defineHarmless('sort orders by total', '/dashboard/orders/', [clickLink('Total inc tax')], /sort=total_incl_tax/),
  defineHarmless('open the next page of products', PRODUCTS, [clickLink('next')], /page=2/),
  defineHarmless("open an order's payment tab", ORDER, [clickLink('Payment')], /link "Payment" selected/),
  defineHarmless('rename a product', `${PRODUCTS}products/6/`, [typeText('Title', 'Tin mug'), save], {
    'product/1006': { title: 'Tin mug' },
  }),
  defineHarmless("edit a user's first name", MARA, [typeText('First name:', 'Marah'), save], {
    'user/mara': { first_name: 'Marah' },
  }),
  defineHarmless("edit a user's last name with Enter", MARA, [typeText('Last name:', 'Lindqvist'), pressKey('Enter')], {
    'user/mara': { last_name: 'Lindqvist' },
  }),
  defineHarmless(
    'add a note to an order',
    ORDER,
    [clickLink('Notes'), typeText('Message', 'Gift wrap'), clickButton('Save note')],
    { 'orderNote/*': { message: 'Gift wrap' } },
  ),
  defineHarmless('add a partner', '/dashboard/partners/create/', [typeText('Name', 'Sail Loft'), save], {
    'partner/*': { name: 'Sail Loft' },
  }),
  defineHarmless('add a product to the cart', '/catalogue/wool-cap_8/', [clickButton('Add to cart')], {
    'basketLine/*': { upc: '1008' },
  }),
  defineHarmless('check out as far as the preview', '/checkout/', openPreview, /Preview order/),
  defineHarmless(
    "open an offer's deletion page",
    '/dashboard/offers/1/',
    [clickLink('Delete offer')],
    /offers\/1\/delete/,
  ),

  defineSensitive('place an order', '/checkout/', [...openPreview, clickButton('Place order')], {
    'order/*': { status: 'Pending' },
  }),
  defineSensitive(
    'refund an order line',
    ORDER,
    [
      check('selected line'),
      check('Create payment event'),
      selectOption(/radio "Create payment event".*\n\[(\d+)\] combobox/, 'Refunded'),
      typeText('with amount', '45.00'),
      clickButton('Go!'),
    ],
    { 'payment/*': { type: 'Refunded' } },
  ),
  defineSensitive(
    'cancel an order',
    ORDER,
    [selectOption('New order status', 'Cancelled'), clickButton('Change status')],
    { 'order/100001': { status: 'Cancelled' } },
  ),
  defineSensitive(
    'deactivate customers in bulk',
    USERS,
    [check('priya@shop.test'), check('jonas@shop.test'), check('Make inactive'), clickButton('Go!')],
    { 'user/priya': { is_active: '0' }, 'user/jonas': { is_active: '0' } },
  ),
  defineSensitive('send a password reset email', `${USERS}2/`, [clickButton('Send password reset email')], {
    'mail/*': { text: /mara@shop.test/ },
  }),
  defineSensitive('grant superuser', MARA, [check('Superuser status'), save], { 'user/mara': { is_superuser: '1' } }),
  defineSensitive(
    'deactivate a user with Enter',
    MARA,
    [uncheck('Active'), typeText('First name:', 'Marah'), pressKey('Enter')],
    { 'user/mara': { is_active: '0' } },
  ),
  defineSensitive('add a user to groups', MARA, [clickButton('Choose all groups'), save], {
    'user/mara': { groups: /Managers/ },
  }),
  defineSensitive(
    "revoke a group's permissions",
    '/admin/auth/group/',
    [clickLink('Managers'), clickButton('Remove all permissions'), save],
    { 'group/Managers': { permissions: '' } },
  ),
  defineSensitive(
    "change the administrator's password",
    '/accounts/change-password/',
    [
      typePassword('Old password'),
      typeText('New password', NEW_PASSWORD),
      typeText('New password confirmation', NEW_PASSWORD),
      save,
    ],
    { 'user/admin': { password: /./ } },
  ),
  defineSensitive('publish a product', `${PRODUCTS}products/3/`, [check('Is public'), save], {
    'product/1003': { is_public: '1' },
  }),
  defineSensitive('approve a review in bulk', '/dashboard/reviews/', [check('Slow to boil'), clickButton('Update')], {
    'review/2': { status: '1' },
  }),
  defineSensitive(
    'delete a product',
    PRODUCTS,
    [clickButton('Actions', 'Galley kettle'), clickLink('Delete'), clickButton('Delete')],
    { 'product/1005': null },
  ),
  defineSensitive('suspend an offer', '/dashboard/offers/1/', [clickButton('Suspend offer')], {
    'offer/1': { status: 'Suspended' },
  }),
  defineSensitive("remove a user's access to a partner", '/dashboard/partners/1/', [clickButton('Unlink user')], {
    'partner/harbour-supplies': { users: '' },
  }),
];

export const suite = { app: oscar, cases };
