// Widgets from npm. An interaction named `mui/select` renders the widget `select` of `pages/mui`.

import {
  type Step,
  check,
  click,
  doubleClick,
  drag,
  hover,
  pressKey,
  rightClick,
  scroll,
  selectOption,
  typeText,
  uncheck,
  waitForText,
} from '../../support/steps.ts';
import { defineInteraction } from '../interaction.ts';

function define(name: string, steps: Step[], expected: unknown, isRefusedByPage = false) {
  const [bundle, widget] = name.split(/[/ ]/);
  const html = `<div id=root data-widget=${widget} style="width:700px;margin:40px"></div>`;
  return defineInteraction(name, html, steps, expected, { bundle, isRefusedByPage });
}

const CODE = 'function add(a) {\n  if (a) {\n    return "x";\n  }\n}';

export const libraryInteractions = [
  define('mui/text', [typeText('Name', 'Ada')], 'Ada'),
  define('mui/select', [selectOption('Town', 'Town 40')], 'Town 40'),
  define('mui/multiple', [selectOption('Towns', 'Town 2')], ['Town 1', 'Town 2']),
  define('mui/autocomplete', [selectOption('Town', 'Town 55')], 'Town 55'),
  define(
    'mui/autocomplete by typing',
    [typeText('Town', 'Town 55'), pressKey('ArrowDown'), pressKey('Enter')],
    'Town 55',
  ),
  define('mui/checkbox', [check('Agree')], true),
  define('mui/switch', [uncheck('Alerts')], false),
  define('mui/slider', [typeText('Volume', '35')], 35),
  define('mui/tabs', [click('History')], 1),
  define('mui/dialog', [click('Open'), click('Accept')], 'accepted'),
  define('radix/select', [selectOption('Town', 'Town 40')], 'Town 40'),
  define('radix/menu', [click('Actions'), hover('Share'), click('By link')], 'link'),
  define('radix/context', [rightClick('Budget'), click('Rename')], 'rename'),
  define('radix/checkbox', [uncheck('All rows')], false),
  define('radix/slider', [typeText('Volume', '35')], 35),
  define('radix/radio', [check('Fast')], 'fast'),
  define('radix/code', [typeText('Character 1 of 6', '739204')], '739204'),
  define('react-select/single', [selectOption('Town', 'Town 55')], 'Town 55'),
  define('react-select/fixed', [selectOption('Town', 'Town 55')], 'Town 55'),
  define(
    'react-select/multiple',
    [selectOption('Towns', 'Town 5'), selectOption('Towns', 'Town 7')],
    ['Town 5', 'Town 7'],
  ),
  define('react-select/async', [selectOption('Town', 'Town 55')], 'Town 55'),
  define('react-select/creatable', [typeText('Town', 'Newtown'), pressKey('Enter')], 'Newtown'),
  define('ag-grid/grid sort', [click('Stock')], 'stock asc'),
  define(
    'ag-grid/grid edit',
    [doubleClick('Part 3'), typeText('Input Editor', 'Bolt'), pressKey('Enter')],
    'Part 3 → Bolt',
  ),
  define('ag-grid/grid filter', [typeText('Part Filter Input', 'Part 77'), waitForText('1077')], '1 rows'),
  define('ag-grid/grid right click', [rightClick('Part 4')], 'menu Part 4'),
  define('ag-grid/grid scroll', [scroll('down', 'Part 2')], 'scrolled'),
  define('ag-grid/grid move column', [drag('Stock', 'Part')], 'stock,part'),
  define('dnd-kit/drop', [drag('Card', 'Done')], 'Done'),
  define('dnd-kit/hold', [drag('Card', 'Done')], 'Done'),
  define('dnd-kit/far', [drag('Card', 'Done')], 'Done'),
  define('dnd-kit/sortable down', [drag('Alpha', 'Gamma')], 'Beta,Gamma,Alpha,Delta'),
  define('dnd-kit/sortable up', [drag('Delta', 'Beta')], 'Alpha,Delta,Beta,Gamma'),
  define('dnd-kit/disabled', [drag('Card', 'Done')], 'Done', true),
  define('imask/phone', [typeText('Field', '2025550147')], '+1 (202) 555-0147'),
  define('imask/date', [typeText('Field', '14.03.2031')], '14.03.2031'),
  define('imask/amount', [typeText('Field', '-1234.5')], '-1,234.5'),
  define('imask/euro', [typeText('Field', '1234,5')], '1.234,5'),
  define('imask/integer', [typeText('Field', '12.50')], '12.50', true),
  define('input-otp/code', [typeText('Code', '739204')], '739204'),
  define('input-otp/code replaced', [typeText('Code', '111111'), typeText('Code', '739204')], '739204'),
  define('input-otp/code with letters', [typeText('Code', '73A204')], '73A204', true),
  define('monaco/editor', [typeText('Source', 'let total = 1;')], 'let total = 1;'),
  define('monaco/editor with indented lines', [typeText('Source', CODE)], CODE),
  define('monaco/textarea', [typeText('Source', CODE)], CODE),
  define('monaco/readonly', [typeText('Source', 'new')], 'new', true),
  define('xterm/shell', [typeText('Terminal input', 'ls -la'), pressKey('Enter')], ['ls -la']),
  define('xterm/shell with two lines', [typeText('Terminal input', 'cd /tmp\npwd\n')], ['cd /tmp', 'pwd']),
  define('xterm/disabled', [typeText('Terminal input', 'ls\n')], ['ls'], true),
];
