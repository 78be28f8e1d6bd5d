import type { Registration } from '../contract/registration.ts';

export interface RegistrationRow {
  id: string;
  registration: Registration;
}
