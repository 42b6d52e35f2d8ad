<script lang="ts">
  import type { Budgets } from '../bindings';
  import Button from '../components/Button.svelte';
  import Field from '../components/Field.svelte';
  import OptionalInput from '../components/OptionalInput.svelte';
  import PageLayout from '../components/PageLayout.svelte';
  import ToggleGroup from '../components/ToggleGroup.svelte';
  import { settings } from '../state/settings.svelte';
  import { type Theme, view } from '../state/view.svelte';
  import ModelSettings from './ModelSettings.svelte';
  import RuleSettings from './RuleSettings.svelte';
  import SecretSettings from './SecretSettings.svelte';
  import SettingsGroup from './SettingsGroup.svelte';
  import SiteSettings from './SiteSettings.svelte';

  const THEMES: { value: Theme; label: string }[] = [
    { value: 'system', label: 'System' },
    { value: 'light', label: 'Light' },
    { value: 'dark', label: 'Dark' },
  ];
  const BUDGETS: { key: keyof Budgets; label: string; unit?: number; step?: string }[] = [
    { key: 'max_steps', label: 'Steps' },
    { key: 'max_model_calls', label: 'Model calls' },
    { key: 'max_dollars', label: 'Dollars', step: '0.01' },
    { key: 'timeout_ms', label: 'Seconds a run', unit: 1000 },
    { key: 'step_timeout_ms', label: 'Seconds for a target', unit: 1000 },
    { key: 'ask_timeout_ms', label: 'Seconds until a card expires', unit: 1000 },
  ];

  // The CLI or a run may have changed the file since the window opened.
  void settings.load();

  function setBudget(event: Event & { currentTarget: HTMLInputElement }, key: keyof Budgets, unit: number) {
    const field = event.currentTarget;
    if (settings.values && field.reportValidity()) settings.values.budgets[key] = field.valueAsNumber * unit;
  }
</script>

<PageLayout title="Settings">
  {#snippet actions()}<span class="muted small">Saved as you change them, and shared with the command</span>{/snippet}
  {#if settings.values}
    <div class="scroll stack content" onchange={() => settings.save()}>
      <ModelSettings bind:values={settings.values} />
      <SettingsGroup title="Browser" description="Chromium, Chrome or Edge. Each run gets a fresh profile.">
        <Field label="Program">
          <OptionalInput placeholder="Found by itself" bind:value={settings.values.browser} />
        </Field>
        <label class="row">
          <input type="checkbox" bind:checked={settings.values.headed} />Show the browser's own window too
        </label>
      </SettingsGroup>
      <RuleSettings rules={settings.values.rules} />
      <SecretSettings secrets={settings.values.secrets} />
      <SiteSettings bind:values={settings.values} />
      <SettingsGroup
        title="Budgets"
        description="A run stops at the first that it reaches. Time spent waiting for you does not count."
      >
        <div class="budgets">
          {#each BUDGETS as { key, label, unit = 1, step } (key)}
            <Field {label}>
              <input
                type="number"
                required
                min={step ?? 1}
                max={1e6}
                {step}
                value={settings.values.budgets[key] / unit}
                onchange={(event) => setBudget(event, key, unit)}
              />
            </Field>
          {/each}
        </div>
      </SettingsGroup>
      <SettingsGroup title="Appearance" description="The window's own theme.">
        <ToggleGroup label="Theme" options={THEMES} bind:value={view.theme} />
      </SettingsGroup>
    </div>
  {:else if settings.loadError}
    <div class="scroll stack content">
      <SettingsGroup
        title="The file cannot be read"
        description="Mend it in an editor. No run starts until it can be read."
      >
        <pre class="notice error" role="alert">{settings.loadError}</pre>
        <div><Button label="Read it again" onclick={settings.load} /></div>
      </SettingsGroup>
    </div>
  {/if}
</PageLayout>

<style>
  .content {
    gap: 20px;
    padding: 20px 24px;
  }
  .budgets {
    display: grid;
    grid-template-columns: repeat(3, 1fr);
    gap: 12px;
  }
</style>
