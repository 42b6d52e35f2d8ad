import {
  Autocomplete,
  Button,
  Checkbox,
  Dialog,
  FormControlLabel,
  MenuItem,
  Slider,
  Switch,
  Tab,
  Tabs,
  TextField,
} from '@mui/material';

import { TOWNS, setState } from './page.ts';
import { renderWidget, usePageState } from './react-page.tsx';

const items = TOWNS.map((town) => (
  <MenuItem key={town} value={town}>
    {town}
  </MenuItem>
));

renderWidget({
  text() {
    const [name, setName] = usePageState('old');
    return <TextField label="Name" value={name} onChange={(event) => setName(event.target.value)} />;
  },
  select() {
    const [town, setTown] = usePageState('Town 1');
    return (
      <TextField select label="Town" value={town} onChange={(event) => setTown(event.target.value)}>
        {items}
      </TextField>
    );
  },
  multiple() {
    const [towns, setTowns] = usePageState<string | string[]>(['Town 1']);
    return (
      <TextField
        select
        slotProps={{ select: { multiple: true } }}
        label="Towns"
        value={towns}
        onChange={(event) => setTowns(event.target.value)}
      >
        {items}
      </TextField>
    );
  },
  autocomplete: () => (
    <Autocomplete
      options={TOWNS}
      onChange={(_, town) => setState(town)}
      renderInput={(props) => <TextField {...props} label="Town" />}
    />
  ),
  checkbox: () => (
    <FormControlLabel label="Agree" control={<Checkbox onChange={(_, isChecked) => setState(isChecked)} />} />
  ),
  switch: () => (
    <FormControlLabel label="Alerts" control={<Switch defaultChecked onChange={(_, isOn) => setState(isOn)} />} />
  ),
  slider: () => <Slider aria-label="Volume" defaultValue={20} onChange={(_, volume) => setState(volume)} />,
  tabs() {
    const [index, setIndex] = usePageState(0);
    return (
      <Tabs value={index} onChange={(_, newIndex) => setIndex(newIndex)}>
        <Tab label="Details" />
        <Tab label="History" />
      </Tabs>
    );
  },
  dialog() {
    const [phase, setPhase] = usePageState('closed');
    return (
      <>
        <Button onClick={() => setPhase('open')}>Open</Button>
        <Dialog open={phase === 'open'}>
          <Button onClick={() => setPhase('accepted')}>Accept</Button>
        </Dialog>
      </>
    );
  },
});
