<!-- The service, model, key and price of the decider or of its fallback, and a connection test. -->
<script lang="ts">
  import { CHAT_PREFIX, DECIDERS, commands } from '../bindings';
  import Button from '../components/Button.svelte';
  import Field from '../components/Field.svelte';
  import OptionalInput from '../components/OptionalInput.svelte';
  import { formatDuration } from '../format';
  import { type FullSettings, settings } from '../state/settings.svelte';
  import ApiKeyField from './ApiKeyField.svelte';
  import PriceFields from './PriceFields.svelte';

  const { values = $bindable(), owner }: { values: FullSettings; owner: 'decider' | 'fallback' } = $props();
  const CHAT_URL = 'chat';
  const SYSTEM_ONE_URL = 'other';
  const isFallback = $derived(owner === 'fallback');
  const nameKey = $derived(isFallback ? 'fallback_decider' : 'decider');
  const modelKey = $derived(`${owner}_model` as const);
  const priceKey = $derived(`${owner}_price` as const);
  /** The option that is stored as `null`. */
  const defaultKind = $derived(isFallback ? 'none' : 'built-in');
  const hostedNames = DECIDERS.filter((name) => name !== 'built-in');
  const name = $derived(values[nameKey] === 'built-in' ? null : values[nameKey]);
  /** The URL option that the user selected. `name` is `null` until a URL is entered. */
  let selectedUrlKind: string | undefined = $state();
  const kind = $derived.by(() => {
    if (!name) return selectedUrlKind ?? defaultKind;
    if (name.startsWith(CHAT_PREFIX)) return CHAT_URL;
    return hostedNames.find((hostedName) => hostedName === name) ?? SYSTEM_ONE_URL;
  });
  const urlPrefix = $derived(kind === CHAT_URL ? CHAT_PREFIX : '');
  /** The key field and the connection test use the decider in the settings file, so they wait for the save. */
  let saving = $state(false);
  let connectionTest: Promise<number> | undefined = $state();

  const getLabel = (label: string) => (isFallback ? `Fallback's ${label.toLowerCase()}` : label);
  const isUrlKind = (option: string) => option === CHAT_URL || option === SYSTEM_ONE_URL;

  async function setName(newName: string | null) {
    values[nameKey] = newName;
    connectionTest = undefined;
    saving = true;
    await settings.save().finally(() => (saving = false));
  }

  function setKind(selected: string) {
    selectedUrlKind = isUrlKind(selected) ? selected : undefined;
    // A model and its price belong to one service.
    [values[modelKey], values[priceKey]] = [null, null];
    void setName(selectedUrlKind || selected === defaultKind ? null : selected);
  }
</script>

<div class="row">
  <Field label={getLabel('Service')}>
    <select bind:value={() => kind, setKind}>
      <option>{defaultKind}</option>
      {#each hostedNames as hostedName (hostedName)}<option>{hostedName}</option>{/each}
      <option value={CHAT_URL}>An OpenAI-compatible address</option>
      <option value={SYSTEM_ONE_URL}>Another System One address</option>
    </select>
  </Field>
  {#if kind !== defaultKind}
    <Field label={getLabel('Model')}>
      <OptionalInput placeholder="The service's default" bind:value={values[modelKey]} />
    </Field>
  {/if}
</div>
{#if isUrlKind(kind)}
  <Field label={getLabel('Service address')}>
    <input
      type="url"
      placeholder={kind === CHAT_URL ? 'http://127.0.0.1:8080/v1' : 'https://'}
      value={name?.slice(urlPrefix.length)}
      onchange={({ currentTarget }) => setName(currentTarget.value ? urlPrefix + currentTarget.value : null)}
    />
  </Field>
{/if}
{#if name}
  <p class="notice warning small">
    {isFallback ? 'Only at the steps that it is asked about,' : 'At every step'}
    {name} is sent your goal and inputs, the page's address, its visible text and controls, and the actions so far. Secrets,
    private fields, card numbers and screenshots are never sent.
  </p>
  {#key name}{#if !saving}<ApiKeyField {owner} label={getLabel('Key')} />{/if}{/key}
  {#key name}<PriceFields {getLabel} bind:price={values[priceKey]} />{/key}
  <div class="row">
    <Button
      label={isFallback ? 'Test the fallback' : 'Test the connection'}
      disabled={saving}
      onclick={() => (connectionTest = commands.testConnection(isFallback))}
    />
    <p class="small" role="status">
      {#await connectionTest}
        <span class="muted">Asking…</span>
      {:then ms}
        {#if ms === undefined}<span class="muted">Sends one made-up question.</span>{:else}<span class="success">
            It answered in {formatDuration(ms)}.
          </span>{/if}
      {:catch error}
        <span class="error">{error}</span>
      {/await}
    </p>
  </div>
{:else if !isFallback}
  <p class="notice success small">
    The built-in decider runs on this computer.
    {values.fallback_decider || values.text_model ? 'It sends no page anywhere itself.' : 'No page is sent anywhere.'}
  </p>
{/if}
