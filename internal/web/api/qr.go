package api

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	qr "github.com/piglig/go-qr"

	"hoplog/internal/account"
	"hoplog/internal/link"
)

// quietZone is the margin that scanners need, in modules.
const quietZone = 4

// Picture is the part of a request that says how to draw a QR code.
type Picture struct {
	Format string `query:"format" enum:"png,svg" default:"png"`
	Size   int    `query:"size" minimum:"64" maximum:"2048" default:"512" doc:"The most pixels across. Modules are whole pixels, so it may be fewer."`
}

func (a *api) qrOperations() {
	const description = "It holds the short URL with ?qr=1, so that scans are counted apart."
	register(a, account.Viewer, huma.Operation{
		OperationID: "get-link-qr", Method: http.MethodGet, Path: "/urls/{code}/qr", Tags: linkTag,
		Summary: "Get a link's QR code", Description: description, Responses: produces("The picture", "image/png", "image/svg+xml"),
	}, func(c *call, in *struct {
		LinkRef
		Picture
	},
	) (*file, error) {
		l, err := a.findLink(c, in.LinkRef)
		if err != nil {
			return nil, err
		}
		return a.qrFile(c, in.Picture, l.Domain, l.Code())
	})
	register(a, account.Viewer, huma.Operation{
		OperationID: "preview-qr", Method: http.MethodGet, Path: "/qr", Tags: linkTag,
		Summary: "Get the QR code of a link that is not saved yet", Description: description,
		Responses: produces("The picture", "image/png", "image/svg+xml"),
	}, func(c *call, in *struct {
		Code   string `query:"code" required:"true" maxLength:"100"`
		Domain string `query:"domain" doc:"The main host by default."`
		Picture
	},
	) (*file, error) {
		domain, err := a.Site.Domain("domain", in.Domain)
		if err != nil {
			return nil, err
		}
		return a.qrFile(c, in.Picture, domain, in.Code)
	})
}

func (a *api) qrFile(c *call, picture Picture, domain, code string) (*file, error) {
	name := "qr-" + strings.NewReplacer("/", "-", `\`, "-").Replace(code) + "." + picture.Format
	if err := a.attach(c, name); err != nil {
		return nil, err
	}
	return picture.draw(a.Site.ShortURL(domain, code))
}

func (p Picture) draw(shortURL string) (*file, error) {
	code, err := qr.EncodeText(shortURL+"?"+link.ScanParameter, qr.Medium)
	if err != nil {
		return nil, err
	}
	scale := max(1, p.Size/(code.Size()+2*quietZone))
	if p.Format == "svg" {
		picture, err := code.ToSVGBytes(qr.NewQrCodeImgConfig(scale, quietZone*scale, qr.WithOptimalSVG()))
		return &file{"image/svg+xml", picture}, err
	}
	var picture bytes.Buffer
	err = png.Encode(&picture, blackAndWhite(code, scale))
	return &file{"image/png", picture.Bytes()}, err
}

// blackAndWhite gives a PNG of one bit a pixel. The library's own has 24, and takes many times as long to compress.
func blackAndWhite(code *qr.QrCode, scale int) image.Image {
	side := (code.Size() + 2*quietZone) * scale
	picture := image.NewPaletted(image.Rect(0, 0, side, side), color.Palette{color.White, color.Black})
	for y := range side {
		for x := range side {
			if code.Module(x/scale-quietZone, y/scale-quietZone) {
				picture.SetColorIndex(x, y, 1)
			}
		}
	}
	return picture
}
