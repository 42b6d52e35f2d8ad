<script lang="ts">
  import { Trash2 } from 'lucide';

  import type { SavedSecret } from '../bindings';
  import Button from '../components/Button.svelte';
  import Field from '../components/Field.svelte';
  import { settings } from '../state/settings.svelte';
  import SettingsGroup from './SettingsGroup.svelte';

  const { secrets }: { secrets: SavedSecret[] } = $props();
  const EMPTY_FORM = { name: '', origin: '', totp: false, value: '' };
  let form = $state({ ...EMPTY_FORM });

  async function onsubmit(event: Event) {
    event.preventDefault();
    const { value, ...secret } = form;
    await settings.saveSecret(secret, value);
    form = { ...EMPTY_FORM };
  }
</script>

<SettingsGroup
  title="Secrets"
  description="Kept in the keychain and typed only on their own origin. Models see the name alone."
>
  {#each secrets as secret (secret.name + secret.origin)}
    <div class="row">
      <strong>{secret.name}</strong>
      <span class="grow truncate muted">{secret.origin}</span>
      {#if secret.totp}<span class="chip">one-time codes</span>{/if}
      <Button
        iconOnly
        label="Remove the secret {secret.name}"
        icon={Trash2}
        onclick={() => settings.removeSecret(secret)}
      />
    </div>
  {/each}
  <form class="stack" {onsubmit} onchange={(event) => event.stopPropagation()}>
    <div class="row">
      <Field label="Secret's name"><input placeholder="password" bind:value={form.name} /></Field>
      <Field label="Origin"><input placeholder="https://example.com" bind:value={form.origin} /></Field>
      <Field label="Value"><input type="password" autocomplete="off" bind:value={form.value} /></Field>
    </div>
    <div class="row">
      <label class="row grow small">
        <input type="checkbox" bind:checked={form.totp} />It is an authenticator key: type its one-time codes
      </label>
      <Button type="submit" label="Save the secret" disabled={!form.name || !form.origin || !form.value} />
    </div>
  </form>
</SettingsGroup>
