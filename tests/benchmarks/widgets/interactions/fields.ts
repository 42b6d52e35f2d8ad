// Typing, selecting, checking and uploading on pages without a library.

import { check, click, pressKey, selectOption, typeText, uncheck, upload } from '../../support/steps.ts';
import { defineInteraction as define } from '../interaction.ts';

const VALUE = { stateExpression: 'field.value' };
const TEXT = { stateExpression: 'field.innerText.trim()' };
const GROUP_VALUE = { stateExpression: `[...group.querySelectorAll('input')].map(box => box.value).join('')` };
const REFUSED = { isRefusedByPage: true };

/** Types `text` into an input with `attributes`, and expects its value to be `expected`. */
const defineFill = (name: string, attributes: string, text: string, expected = text, options = {}) =>
  define(`fill/${name}`, `<input id=field aria-label=Field ${attributes}>`, [typeText('Field', text)], expected, {
    ...VALUE,
    ...options,
  });

const defineGroup = (name: string, count: number, attributes: string, text: string, expected = text) => {
  const boxes = Array.from({ length: count }, (_, index) => `<input aria-label="Part ${index + 1}" ${attributes}>`);
  return define(
    `group/${name}`,
    `<div id=group>${boxes.join('')}</div>`,
    [typeText('Part 1', text)],
    expected,
    GROUP_VALUE,
  );
};

const keepOnly = (characters: string) => `oninput="this.value=this.value.replace(/[^${characters}]/g,'')"`;
const ADVANCE = 'this.nextElementSibling?.focus()';
const FILE_NAMES = `[...this.files].map(file=>file.name).join()`;
const DROP_HANDLERS = `ondragover="event.preventDefault()" ondrop="event.preventDefault();state=[...event.dataTransfer.files].map(file=>file.name+':'+file.size).join()"`;
const SIZES = '<option>Small<option>Medium<option value=l>Large';
const VIRTUAL_LIST = `<div id=spacer style="height:9000px;position:relative"></div></div><script>
function renderOptions(){const first=Math.floor(list.scrollTop/30);spacer.innerHTML=Array.from({length:8},(_,offset)=>first+offset).filter(index=>index<300)
.map(index=>'<div role=option style="position:absolute;height:30px;top:'+index*30+'px" onclick="state=this.textContent">Room '+index+'</div>').join('')}
list.onscroll=()=>requestAnimationFrame(renderOptions);renderOptions()</script>`;

export const fieldInteractions = [
  defineFill('text', 'value=old', 'Ada Lovelace'),
  defineFill('clear', 'value=old', ''),
  defineFill('unicode', '', 'Zoë 東京 🙂'),
  defineFill('email', 'type=email', 'ada@example.com'),
  defineFill('password', 'type=password onkeyup="void 0"', 'p4$$ W0rd!'),
  defineFill('number', 'type=number step=any value=7', '-12.5'),
  defineFill('number-with-key-listener', 'type=number step=any value=7 onkeydown="void 0"', '-12.5'),
  defineFill('date', 'type=date', '2027-03-04'),
  defineFill('time', 'type=time', '13:15'),
  defineFill('datetime-local', 'type=datetime-local', '2027-03-04T05:15'),
  defineFill('month', 'type=month', '2027-07'),
  defineFill('week', 'type=week', '2027-W50'),
  defineFill('color', 'type=color', '#aa00cc'),
  defineFill('range', 'type=range', '42'),
  defineFill('uppercase', 'oninput="this.value=this.value.toUpperCase()"', 'zh 12', 'ZH 12'),
  defineFill('enabled-later', `disabled><script>setTimeout(()=>field.disabled=false,700)</script`, 'late'),
  defineFill('digits-by-keypress', `onkeypress="return /\\d/.test(event.key)"`, '4471'),
  defineFill('lost-decimal-separator', keepOnly('0-9'), '12.50', '12.50', REFUSED),
  defineFill('lost-decimal-comma', keepOnly('0-9'), '12,50', '12,50', REFUSED),
  defineFill('lost-sign', keepOnly('0-9.'), '-40', '-40', REFUSED),
  defineFill('lost-dots-of-an-address', keepOnly('a-z@'), 'a.b@example.com', 'a.b@example.com', REFUSED),
  defineFill('truncated', 'maxlength=3', '12345', '12345', REFUSED),
  defineFill('read-only', 'readonly', 'new', 'new', REFUSED),
  defineGroup('maxlength', 6, `maxlength=1 size=1 oninput="${ADVANCE}"`, '739204'),
  defineGroup('prefilled', 4, `maxlength=1 size=1 value=0 onfocus="this.select()" oninput="${ADVANCE}"`, '7392'),
  defineGroup('no-maxlength', 6, `oninput="this.value=this.value.slice(-1);${ADVANCE}"`, '739204'),
  defineGroup('deferred-focus', 6, `maxlength=1 size=1 oninput="setTimeout(()=>${ADVANCE},40)"`, '739204'),
  defineGroup('advance-on-keyup', 4, `maxlength=1 size=1 onkeyup="if(this.value)${ADVANCE}"`, '7392'),
  defineGroup('card-blocks', 4, `maxlength=4 size=4 oninput="if(this.value.length==4)${ADVANCE}"`, '1234567890123456'),
  define(
    'fill/textarea',
    '<textarea id=field aria-label=Note>old</textarea>',
    [typeText('Note', 'one\ntwo')],
    'one\ntwo',
    VALUE,
  ),
  define(
    'fill/contenteditable',
    '<div id=field contenteditable aria-label=Note><b>old</b> text</div>',
    [typeText('Note', 'new')],
    'new',
    TEXT,
  ),
  define(
    'fill/shadow-root',
    `<div id=host></div><script>host.attachShadow({mode:'open'}).innerHTML='<input aria-label=Code oninput="state=this.value">'</script>`,
    [typeText('Code', 'x7')],
    'x7',
  ),
  define(
    'fill/iframe',
    `<iframe srcdoc="<input aria-label=Code oninput='parent.state=this.value'>"></iframe>`,
    [typeText('Code', 'x7')],
    'x7',
  ),
  define(
    'fill/change-on-tab',
    '<input aria-label=Code onchange="state=this.value">',
    [typeText('Code', 'x7'), pressKey('Tab')],
    'x7',
  ),
  define(
    'fill/enter-submits',
    '<form onsubmit="state=field.value;return false"><input id=field aria-label=Query></form>',
    [typeText('Query', 'tea'), pressKey('Enter')],
    'tea',
  ),
  define(
    'keys/model-from-keydown',
    `<input id=field aria-label=Code><script>state='';field.addEventListener('keydown',({key,ctrlKey})=>{if(key.length==1&&!ctrlKey)state+=key})</script>`,
    [typeText('Code', 'Ab-12')],
    'Ab-12',
  ),
  define(
    'keys/model-on-wrapper',
    `<div onkeypress="state=(state??'')+String.fromCharCode(event.which)"><input aria-label=Code></div>`,
    [typeText('Code', '4471')],
    '4471',
  ),
  define(
    'keys/tags-at-comma',
    `<div><span id=tags></span><input aria-label=Tags onkeydown="if(event.key==','){tags.append(this.value+' ');this.value='';return false}"></div>`,
    [typeText('Tags', 'red,blue,')],
    'red blue ',
    { stateExpression: 'tags.textContent' },
  ),
  define(
    'keys/deferred-caret',
    `<input id=field aria-label=Code><script>let digits='';field.onbeforeinput=event=>{event.preventDefault();if(!/^\\d$/.test(event.data))return;
const caret=field.selectionStart;digits=digits.slice(0,caret)+event.data+digits.slice(caret);field.value=digits;field.setSelectionRange(0,0);setTimeout(()=>field.setSelectionRange(caret+1,caret+1),25)}</script>`,
    [typeText('Code', '123456')],
    '123456',
    VALUE,
  ),
  define(
    'keys/edit-context',
    `<div id=field role=textbox aria-label=Source tabindex=0 style="height:60px">old</div><script>const context=field.editContext=new EditContext({text:'old'});
context.ontextupdate=()=>field.textContent=context.text;field.onkeydown=event=>{if(event.ctrlKey&&event.key.toLowerCase()=='a')context.updateSelection(0,context.text.length)}</script>`,
    [typeText('Source', 'retries: 3')],
    'retries: 3',
    TEXT,
  ),
  define(
    'keys/textbox-without-editing',
    `<div id=field role=textbox aria-label=Keypad tabindex=0 style="height:30px" onkeydown="if(event.key.length==1&&!event.ctrlKey)this.append(event.key)"></div>`,
    [typeText('Keypad', '90210')],
    '90210',
    TEXT,
  ),
  define(
    'keys/spinbutton',
    `<div role=spinbutton tabindex=0 aria-label=Hour aria-valuenow=9 onkeydown="state=this.textContent=this.ariaValueNow=+this.ariaValueNow+({ArrowUp:1,ArrowDown:-1}[event.key]??0)">9</div>`,
    [typeText('Hour', '4')],
    4,
  ),
  define(
    'keys/vertical-slider',
    `<div role=slider tabindex=0 aria-label=Level aria-valuenow=2 style="width:20px;height:90px" onkeydown="const step={ArrowUp:1,ArrowDown:-1}[event.key]??0;requestAnimationFrame(()=>state=this.ariaValueNow=+this.ariaValueNow+step)"></div>`,
    [typeText('Level', '6')],
    6,
  ),
  define(
    'select/label',
    `<select id=field aria-label=Size>${SIZES}</select>`,
    [selectOption('Size', 'Large')],
    'l',
    VALUE,
  ),
  define(
    'select/optgroup',
    `<select id=field aria-label=Size><option>None<optgroup label=Adult>${SIZES}</select>`,
    [selectOption('Size', 'Medium')],
    'Medium',
    VALUE,
  ),
  define(
    'select/multiple',
    `<select id=field multiple aria-label=Size>${SIZES}</select>`,
    [selectOption('Size', 'Medium')],
    'Medium',
    VALUE,
  ),
  define(
    'select/option-added-later',
    `<select id=field aria-label=Size><option>None</select><script>setTimeout(()=>field.add(new Option('Huge')),1800)</script>`,
    [selectOption('Size', 'Huge')],
    'Huge',
    VALUE,
  ),
  define(
    'select/3000-options',
    `<select id=field aria-label=Town></select><script>for(let i=0;i<3000;i++)field.add(new Option('Town '+i))</script>`,
    [selectOption('Town', 'Town 2999')],
    'Town 2999',
    VALUE,
  ),
  define(
    'select/reverted',
    `<select id=field aria-label=Size onchange="this.selectedIndex=0">${SIZES}</select>`,
    [selectOption('Size', 'Large')],
    'l',
    { ...VALUE, ...REFUSED },
  ),
  define(
    'select/customizable',
    `<style>select,::picker(select){appearance:base-select}</style><select id=field aria-label=Size>${SIZES}</select>`,
    [click('Size'), click('Large')],
    'l',
    VALUE,
  ),
  define(
    'select/datalist',
    `<input id=field list=sizes aria-label=Size><datalist id=sizes>${SIZES}</datalist>`,
    [selectOption('Size', 'Medium')],
    'Medium',
    VALUE,
  ),
  define(
    'select/one-of-two-listboxes',
    ['From', 'To']
      .map(
        (name) =>
          `<ul role=listbox aria-label=${name} onclick="state='${name} '+event.target.textContent"><li role=option>Bern<li role=option>Graz</ul>`,
      )
      .join(''),
    [selectOption('To', 'Graz')],
    'To Graz',
  ),
  define(
    'select/virtualized-listbox',
    `<div id=list role=listbox aria-label=Room style="height:210px;overflow:auto">${VIRTUAL_LIST}`,
    [selectOption('Room', 'Room 140')],
    'Room 140',
  ),
  define(
    'select/option-with-description',
    `<button role=combobox aria-label=Plan aria-controls=list onclick="list.hidden=false">Choose</button><div id=list role=listbox hidden>
<div role=option onclick="state='team'"><b>Team</b><p>Up to 10 seats</div><div role=option onclick="state='plus'"><b>Team Plus</b><p>Up to 50 seats</div></div>`,
    [selectOption('Plan', 'Team')],
    'team',
  ),
  define(
    'select/grid-popup',
    `<input role=combobox aria-label=Station aria-controls=popup oninput="popup.hidden=false"><table id=popup role=grid hidden><tr onclick="state='Basel'"><td>Basel<td>CH</table>`,
    [selectOption('Station', 'Basel')],
    'Basel',
  ),
  define(
    'select/option-ignored',
    `<div role=combobox tabindex=0 aria-label=Size aria-controls=list onclick="list.hidden=false">Small</div><ul id=list role=listbox hidden onclick="this.hidden=true"><li role=option>Small<li role=option>Large</ul>`,
    [selectOption('Size', 'Large')],
    'Large',
    REFUSED,
  ),
  define(
    'check/checkbox',
    '<label><input type=checkbox onchange="state=this.checked">Agree</label>',
    [check('Agree')],
    true,
  ),
  define(
    'check/radio',
    '<label><input type=radio name=r checked>Slow</label><label><input type=radio name=r onchange="state=this.checked">Fast</label>',
    [check('Fast')],
    true,
  ),
  define(
    'check/indeterminate',
    '<label><input id=field type=checkbox>All</label><script>field.indeterminate=true</script>',
    [uncheck('All')],
    [false, false],
    { stateExpression: '[field.checked,field.indeterminate]' },
  ),
  define(
    'check/mixed',
    `<div id=field role=checkbox aria-checked=mixed onclick="this.ariaChecked=this.ariaChecked!='true'">All</div>`,
    [uncheck('All')],
    'false',
    { stateExpression: 'field.ariaChecked' },
  ),
  define(
    'check/cancelled',
    '<label><input type=checkbox onclick="return false" onchange="state=true">Agree</label>',
    [check('Agree')],
    true,
    REFUSED,
  ),
  define('check/toggle-button-ignored', '<button aria-pressed=false>Bold</button>', [check('Bold')], true, REFUSED),
  define(
    'upload/input',
    `<input type=file aria-label=Scan onchange="state=${FILE_NAMES}">`,
    [upload('Scan', 'a.txt')],
    'a.txt',
  ),
  define(
    'upload/several',
    `<input type=file multiple aria-label=Scans onchange="state=${FILE_NAMES}">`,
    [upload('Scans', 'a.txt', 'b.txt')],
    'a.txt,b.txt',
  ),
  define(
    'upload/several-to-single-input',
    `<input type=file aria-label=Scan onchange="state=${FILE_NAMES}">`,
    [upload('Scan', 'a.txt', 'b.txt')],
    'a.txt,b.txt',
    REFUSED,
  ),
  define(
    'upload/delayed-chooser',
    `<button onclick="setTimeout(()=>field.click(),1300)">Attach</button><input id=field type=file hidden onchange="state=${FILE_NAMES}"><script>ondragover=ondrop=event=>event.preventDefault()</script>`,
    [upload('Attach', 'a.txt')],
    'a.txt',
  ),
  define(
    'upload/drop-zone',
    `<div style="padding:40px" ${DROP_HANDLERS}>Drop files</div>`,
    [upload('Drop files', 'a.txt', 'b.txt')],
    'a.txt:5,b.txt:5',
  ),
  define(
    'upload/file-picker',
    `<button onclick="showOpenFilePicker().then(async([handle])=>state=await(await handle.getFile()).text())">Import</button>`,
    [upload('Import', 'a.txt')],
    'a.txt',
  ),
  define('upload/no-file-accepted', '<button>Attach</button>', [upload('Attach', 'a.txt')], 'a.txt', REFUSED),
];
