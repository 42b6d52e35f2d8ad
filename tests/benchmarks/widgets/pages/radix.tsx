import {
  Checkbox,
  ContextMenu,
  DropdownMenu,
  RadioGroup,
  Select,
  Slider,
  unstable_OneTimePasswordField as CodeField,
} from 'radix-ui';

import { TOWNS, setState } from './page.ts';
import { renderWidget } from './react-page.tsx';

const POPUP_STYLE = { background: 'white', border: '1px solid', maxHeight: 240 };
const BOX_STYLE = { display: 'block', width: 24, height: 24, background: 'gray' };

renderWidget({
  select: () => (
    <Select.Root onValueChange={setState}>
      <Select.Trigger aria-label="Town">
        <Select.Value placeholder="Choose" />
      </Select.Trigger>
      <Select.Portal>
        <Select.Content position="popper" style={POPUP_STYLE}>
          <Select.Viewport>
            {TOWNS.map((town) => (
              <Select.Item key={town} value={town}>
                <Select.ItemText>{town}</Select.ItemText>
              </Select.Item>
            ))}
          </Select.Viewport>
        </Select.Content>
      </Select.Portal>
    </Select.Root>
  ),
  menu: () => (
    <DropdownMenu.Root>
      <DropdownMenu.Trigger>Actions</DropdownMenu.Trigger>
      <DropdownMenu.Content style={POPUP_STYLE}>
        <DropdownMenu.Sub>
          <DropdownMenu.SubTrigger>Share</DropdownMenu.SubTrigger>
          <DropdownMenu.SubContent style={POPUP_STYLE}>
            <DropdownMenu.Item onSelect={() => setState('link')}>By link</DropdownMenu.Item>
          </DropdownMenu.SubContent>
        </DropdownMenu.Sub>
      </DropdownMenu.Content>
    </DropdownMenu.Root>
  ),
  context: () => (
    <ContextMenu.Root>
      <ContextMenu.Trigger>Budget</ContextMenu.Trigger>
      <ContextMenu.Content style={POPUP_STYLE}>
        <ContextMenu.Item onSelect={() => setState('rename')}>Rename</ContextMenu.Item>
      </ContextMenu.Content>
    </ContextMenu.Root>
  ),
  checkbox: () => (
    <Checkbox.Root aria-label="All rows" defaultChecked="indeterminate" onCheckedChange={setState} style={BOX_STYLE} />
  ),
  slider: () => (
    <Slider.Root
      defaultValue={[20]}
      onValueChange={([volume]) => setState(volume)}
      style={{ position: 'relative', display: 'flex', height: 24 }}
    >
      <Slider.Track style={{ flex: 1 }} />
      <Slider.Thumb aria-label="Volume" style={BOX_STYLE} />
    </Slider.Root>
  ),
  radio: () => (
    <RadioGroup.Root defaultValue="slow" onValueChange={setState}>
      <RadioGroup.Item value="slow">Slow</RadioGroup.Item>
      <RadioGroup.Item value="fast">Fast</RadioGroup.Item>
    </RadioGroup.Root>
  ),
  code: () => (
    <CodeField.Root onValueChange={setState}>
      {Array.from({ length: 6 }, (_, index) => (
        <CodeField.Input key={index} style={{ width: 24 }} />
      ))}
    </CodeField.Root>
  ),
});
