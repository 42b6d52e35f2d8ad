import Select from 'react-select';
import AsyncSelect from 'react-select/async';
import CreatableSelect from 'react-select/creatable';

import { TOWNS, setState } from './page.ts';
import { renderWidget } from './react-page.tsx';

type Option = { label: string; value: string };

const options = TOWNS.map((town) => ({ label: town, value: town }));
const props = { 'aria-label': 'Town', onChange: (option: Option | null) => setState(option?.value) };

const loadOptions = (query: string, resolve: (matches: Option[]) => void) =>
  void setTimeout(() => resolve(options.filter(({ label }) => label.includes(query))), 300);

renderWidget({
  single: () => <Select {...props} options={options} defaultValue={options[0]} />,
  fixed: () => <Select {...props} options={options} isSearchable={false} />,
  multiple: () => (
    <Select
      isMulti
      aria-label="Towns"
      options={options}
      onChange={(towns) => setState(towns.map(({ value }) => value))}
    />
  ),
  async: () => <AsyncSelect {...props} loadOptions={loadOptions} />,
  creatable: () => <CreatableSelect {...props} options={options} />,
});
