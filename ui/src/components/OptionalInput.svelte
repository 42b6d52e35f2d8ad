<!-- A text input that sets `value` to `null` when it is empty. -->
<script lang="ts">
  import type { HTMLInputAttributes } from 'svelte/elements';

  let { value = $bindable(), ...rest }: { value?: string | null } & Omit<HTMLInputAttributes, 'value'> = $props();
</script>

<input spellcheck="false" {...rest} bind:value={() => value ?? '', (text) => (value = text || null)} />
