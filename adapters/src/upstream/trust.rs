//! Which servers' certificates are trusted.

use std::{path::Path, sync::Arc};

use rustls::{
    ClientConfig, DigitallySignedStruct, Error, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
};
use rustls_platform_verifier::Verifier;

/// Those that the operator trusts, besides this machine's own roots.
#[derive(Debug, Clone, Default)]
pub struct TrustedCertificates(Vec<CertificateDer<'static>>);

/// A stock self-signed certificate calls itself an authority and may name no host, so no usual check accepts it from a server.
#[derive(Debug)]
struct ExactlyOrUsually {
    exactly: TrustedCertificates,
    usually: Verifier,
}

impl TrustedCertificates {
    pub fn add_file(&mut self, path: &Path) -> Result<(), String> {
        let pem = std::fs::read(path).map_err(|error| format!("cannot be read: {error}"))?;
        match CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>() {
            Ok(certificates) if !certificates.is_empty() => {
                self.0.extend(certificates);
                Ok(())
            }
            _ => Err("holds no PEM certificate. `openssl x509 -inform der` converts a binary one".to_owned()),
        }
    }

    pub(super) fn tls_config(&self) -> Result<ClientConfig, Error> {
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let builder = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions()?;
        let usually = Verifier::new_with_extra_roots(self.0.clone(), provider)?;
        let verifier = Arc::new(ExactlyOrUsually {
            exactly: self.clone(),
            usually,
        });
        Ok(builder
            .dangerous()
            .with_custom_certificate_verifier(verifier)
            .with_no_client_auth())
    }
}

impl ServerCertVerifier for ExactlyOrUsually {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        // The handshake's signature still has to prove that the server has its key.
        if self.exactly.0.iter().any(|trusted| trusted == shown) {
            return Ok(ServerCertVerified::assertion());
        }
        self.usually.verify_server_cert(shown, chain, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usually.verify_tls12_signature(message, shown, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usually.verify_tls13_signature(message, shown, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usually.supported_verify_schemes()
    }
}
