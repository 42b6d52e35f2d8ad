<script lang="ts">
  import Field from '../components/Field.svelte';
  import OptionalInput from '../components/OptionalInput.svelte';
  import type { FullSettings } from '../state/settings.svelte';
  import ApiKeyField from './ApiKeyField.svelte';
  import DeciderFields from './DeciderFields.svelte';
  import PriceFields from './PriceFields.svelte';
  import SettingsGroup from './SettingsGroup.svelte';

  let { values = $bindable() }: { values: FullSettings } = $props();
</script>

<SettingsGroup
  title="Decider"
  description="Answers each step's questions. Choosing a hosted one is your consent to send it page text."
>
  <DeciderFields owner="decider" bind:values />
</SettingsGroup>

<SettingsGroup
  title="Fallback decider"
  description="Optional. Asked only when the decider is unsure, stuck or cannot prove the outcome."
>
  <DeciderFields owner="fallback" bind:values />
</SettingsGroup>

<SettingsGroup
  title="Text model"
  description="Optional, and not needed with a chat model. Writes the text of fields and answers, and is sent the same redacted page text."
>
  <div class="row">
    <Field label="Text model's name"><OptionalInput placeholder="None" bind:value={values.text_model} /></Field>
    <Field label="Text model's address">
      <OptionalInput placeholder="An OpenAI-compatible endpoint" bind:value={values.text_url} />
    </Field>
  </div>
  {#if values.text_model}
    <ApiKeyField owner="text_model" label="Text model's key" />
    <PriceFields getLabel={(label) => `Text model's ${label.toLowerCase()}`} bind:price={values.text_price} />
  {/if}
</SettingsGroup>
